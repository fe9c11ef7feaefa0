#include "services/experiment/reconciler/reconciler.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "services/experiment/lifecycle/admission.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "tests/services/experiment/lines.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

struct FakeTarget : Target {
  void Connect(std::function<internal::v1::Leader()> /*leader*/, Events given) override {
    events = std::move(given);
    connections.Add("connected");
  }
  void Disconnect() override {}
  void Reconnect() override { orders.Add("reconnect"); }
  void SendLiveExperiments(std::vector<std::string> ids) override {
    orders.Add("live " + absl::StrJoin(ids, ","));
  }
  void Send(internal::v1::Order order) override {
    const auto add = [this](const char* verb, const auto& id) {
      orders.Add(absl::StrCat(verb, " ", id.experiment_id(), "/", id.attempt()));
    };
    if (order.has_start()) add("start", order.start());
    if (order.has_stop()) add("stop", order.stop());
    if (order.has_release()) add("release", order.release());
    if (order.has_purge_experiment_id()) orders.Add("purge " + order.purge_experiment_id());
  }

  Events events;
  Lines connections;
  Lines orders;
};

class ReconcilerTest : public ScratchStore {
 protected:
  ReconcilerTest() { Start(absl::Hours(1)); }
  ~ReconcilerTest() override { Stop(); }

  void Start(absl::Duration outage_grace) {
    store->AddListener([this](const RecordPtr&, const Change& change) {
      for (const v1::Event& event : change.events) messages.Add(event.message());
    });
    elector.emplace(*store);
    reconciler = std::make_unique<Reconciler>(
        *store, *elector, std::map<std::string, Target*>{{"default", &target}},
        Reconciler::Options{.outage_grace = outage_grace, .plan_of = [](const Record& record) {
                              return PlanOf(record, "test");
                            }});
    ASSERT_TRUE(elector->Contend().ok());
    reconciler->Start();
    ASSERT_EQ(target.connections.Next(), "connected");
  }
  void Stop() {
    reconciler->Stop();
    store->Close();
  }
  void Restart(absl::Duration outage_grace = absl::Hours(1)) {
    Stop();
    Reopen();
    Start(outage_grace);
  }

  void AdmitA() {
    ASSERT_TRUE(Mutate("a", [](Record& record) { return Admit(record, {}, kStart); }).ok());
  }

  // Connects, and has experiment "a" ordered to start.
  void StartA(const std::string& extra = "") {
    ASSERT_TRUE(Insert("a", extra).ok());
    AdmitA();
    target.events.initial_state({});
    ASSERT_EQ(target.orders.Next(), "start a/1");
    ASSERT_EQ(target.orders.Next(), "live a");
    ASSERT_EQ(messages.Next(), "waiting for the replicas to start");
  }
  v1::ExperimentStatus StatusOfA() { return store->Get("a")->experiment().status(); }

  FakeTarget target;
  Lines messages;
  std::optional<LeaderElector> elector;
  std::unique_ptr<Reconciler> reconciler;
};

INSTANTIATE_TEST_SUITE_P(On, ReconcilerTest, testing::Values(Engine::kSqlite));

TEST_P(ReconcilerTest, AResultIsReleasedOnlyOnceItIsStored) {
  StartA();
  target.events.changes({Seen("a", 1, internal::v1::ATTEMPT_STATE_SUCCEEDED)});
  EXPECT_EQ(target.orders.Next(), "release a/1");
  EXPECT_EQ(StatusOfA().phase(), v1::PHASE_SUCCEEDED);
}

TEST_P(ReconcilerTest, AResultThatCannotBeStoredIsAskedForAgain) {
  StartA();
  store->Close();
  target.events.changes({Seen("a", 1, internal::v1::ATTEMPT_STATE_SUCCEEDED)});
  EXPECT_EQ(target.orders.Next(), "reconnect");
}

TEST_P(ReconcilerTest, AStartIsRepeatedOnlyIfTheSnapshotLacksIt) {
  StartA();
  target.events.initial_state({});
  EXPECT_EQ(target.orders.Next(), "start a/1");
  EXPECT_EQ(target.orders.Next(), "live a");
  target.events.initial_state({Seen("a", 1, internal::v1::ATTEMPT_STATE_RUNNING)});
  EXPECT_EQ(target.orders.Next(), "live a");
}

TEST_P(ReconcilerTest, AnAttemptThatItsSubmitterHasForgottenIsLostAndNotStartedAgain) {
  StartA();
  target.events.changes({Seen("a", 1, internal::v1::ATTEMPT_STATE_RUNNING)});
  messages.Next();
  Restart();
  target.events.initial_state({});
  EXPECT_EQ(target.orders.Next(), "live ");
  EXPECT_EQ(target.orders.Next(), "release a/1");
  EXPECT_EQ(StatusOfA().reason(), v1::REASON_LOST);
}

TEST_P(ReconcilerTest, ARetryFollowsItsDelay) {
  StartA("run_policy { retry_delay { seconds: 0 nanos: 50000000 } }");
  target.events.changes({Seen("a", 1, internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_EXIT_CODE)});
  EXPECT_EQ(target.orders.Next(), "release a/1");
  EXPECT_THAT(
      (std::vector{messages.Next(), messages.Next(), messages.Next()}),
      testing::ElementsAre("", testing::EndsWith("in 50ms"), testing::HasSubstr("attempt 2")));
  AdmitA();
  EXPECT_EQ(target.orders.Next(), "start a/2");
}

TEST_P(ReconcilerTest, AnAbsentSubmitterIsNamedUntilItIsBack) {
  StartA();
  Restart(absl::ZeroDuration());
  EXPECT_THAT(messages.Next(), testing::HasSubstr("\"default\", which is unreachable"));
  target.events.initial_state({});
  EXPECT_EQ(messages.Next(), "waiting for the replicas to start");
}

TEST_P(ReconcilerTest, ATombstoneStaysUntilTheJobAndItsLogsAreGone) {
  StartA();
  ASSERT_TRUE(Mutate("a", [](Record& record) { return Delete(record, kStart); }).ok());
  EXPECT_EQ(target.orders.Next(), "stop a/1");
  target.events.changes({Seen("a", 1, internal::v1::ATTEMPT_STATE_STOPPED)});
  EXPECT_EQ(target.orders.Next(), "purge a");
  EXPECT_EQ(target.orders.Next(), "release a/1");
  EXPECT_TRUE(store->Get("a").ok());
  target.events.purged("a");
  // Writes take effect in turn, so this one's completion follows the removal.
  target.events.changes({Seen("b", 1, internal::v1::ATTEMPT_STATE_STOPPED)});
  EXPECT_EQ(target.orders.Next(), "release b/1");
  EXPECT_TRUE(absl::IsNotFound(store->Get("a").status()));
}

}  // namespace
}  // namespace slipway::experiment
