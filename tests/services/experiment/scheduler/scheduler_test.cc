#include "services/experiment/scheduler/scheduler.h"

#include <gmock/gmock.h>
#include <prometheus/registry.h>

#include "absl/strings/str_cat.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/model/record_state.h"
#include "tests/services/experiment/lines.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

// Has room for one job of NewRecord.
struct SmallFeed : CapacityFeed {
  void Start(Events events) override {
    thread = std::jthread([events = std::move(events)] {
      internal::v1::WatchCapacityResponse all;
      all.mutable_capacity()->set_pool("memory=200Mi");
      events.changed(all, true);
    });
  }
  void Stop() override { thread = {}; }
  void ShowDemand(internal::v1::ShowDemandRequest /*demand*/) override {}

  std::jthread thread;
};

class SchedulerTest : public ScratchStore {
 protected:
  SchedulerTest() { Start(); }
  ~SchedulerTest() override { Stop(); }

  void Start() {
    store->AddListener([this](const RecordPtr& record, const Change& change) {
      const std::string& id = record->experiment().id();
      if (DueOrderOf(*record).kind == DueOrder::Kind::kStart) admitted.Add(id);
      if (DueOrderOf(*record).kind == DueOrder::Kind::kStop) stopped.Add(id);
      if (record->has_wait() && !change.events.empty()) told.Add(id);
    });
    elector.emplace(*store);
    scheduler.emplace(*store, *elector, std::map<std::string, CapacityFeed*>{{"default", &feed}},
                      metrics, Scheduler::Options{.outage_grace = absl::Hours(1)});
    ASSERT_TRUE(elector->Contend().ok());
    scheduler->Start();
  }
  void Stop() {
    scheduler->Stop();
    store->Close();
  }
  void Restart() {
    Stop();
    Reopen();
    Start();
  }

  void End(const std::string& id, internal::v1::AttemptState state,
           v1::Reason reason = v1::REASON_UNSPECIFIED) {
    ASSERT_TRUE(Mutate(id, [&](Record& record) {
                  return Observe(record, Seen(id, LastAttempt(record).number(), state, reason), {},
                                 absl::Now());
                }).ok());
  }
  void OpenNextAttempt(const std::string& id) {
    ASSERT_TRUE(Mutate(id, [](Record& record) { return Tick(record, RetryTime(record)); }).ok());
  }

  static Insertion Draft(const std::string& id) {
    Insertion insertion{NewRecord(id)};
    insertion.change = Begin(insertion.record, absl::Now());
    return insertion;
  }
  // The scheduler declines while it has a decision to make.
  OperationHandle AwaitAdmission(Insertion& insertion) {
    for (const absl::Time end = absl::Now() + absl::Minutes(1); absl::Now() < end;) {
      if (OperationHandle handle = scheduler->AdmitWithInsert(insertion)) return handle;
      std::this_thread::yield();
    }
    return nullptr;
  }
  RecordPtr InsertDraft(const Insertion& insertion) {
    const auto insert = [&](Store::DoneAll done) {
      store->InsertAll({insertion}, std::move(done));
    };
    return FutureOf<std::vector<RecordPtr>>(insert).get()->front();
  }

  prometheus::Registry metrics;
  SmallFeed feed;
  Lines admitted;
  Lines stopped;
  Lines told;
  std::optional<LeaderElector> elector;
  std::optional<Scheduler> scheduler;
};

INSTANTIATE_ON_BOTH_ENGINES(SchedulerTest);

TEST_P(SchedulerTest, AQueueMovesInOrderAcrossARestartWithNoWriteForThoseThatWait) {
  for (const char* id : {"a", "z", "b", "last"}) ASSERT_TRUE(Insert(id).ok());
  ASSERT_EQ(admitted.Next(), "a");
  for (int count = 0; count < 3; ++count) told.Next();
  const uint64_t sequence = store->Get("last")->experiment().status().sequence();
  Restart();
  End("a", internal::v1::ATTEMPT_STATE_SUCCEEDED);
  ASSERT_EQ(admitted.Next(), "z");
  End("z", internal::v1::ATTEMPT_STATE_SUCCEEDED);
  ASSERT_EQ(admitted.Next(), "b");
  EXPECT_EQ(store->Get("last")->experiment().status().sequence(), sequence);
}

TEST_P(SchedulerTest, AJobThatIsAdmittedWithItsInsertKeepsItsRoomFromOneStoredBeforeIt) {
  Insertion first = Draft("first");
  OperationHandle admission = AwaitAdmission(first);
  ASSERT_NE(admission, nullptr);
  Insertion second = Draft("second");
  EXPECT_EQ(scheduler->AdmitWithInsert(second), nullptr);
  EXPECT_TRUE(IsQueued(*InsertDraft(second)));
  EXPECT_FALSE(IsQueued(*InsertDraft(first)));
  admission.reset();

  ASSERT_EQ(admitted.Next(), "first");
  ASSERT_EQ(told.Next(), "second");
  End("first", internal::v1::ATTEMPT_STATE_SUCCEEDED);
  EXPECT_EQ(admitted.Next(), "second");
}

TEST_P(SchedulerTest, AnAdmissionWhoseInsertNeverCameHoldsNothing) {
  Insertion refused = Draft("refused");
  ASSERT_NE(AwaitAdmission(refused), nullptr);
  ASSERT_TRUE(Insert("next").ok());
  EXPECT_EQ(admitted.Next(), "next");
}

TEST_P(SchedulerTest, AnAdmissionOfAnEarlierLeaderLeavesTheJobQueued) {
  Insertion late = Draft("late");
  ASSERT_NE(AwaitAdmission(late), nullptr);
  Restart();
  EXPECT_TRUE(IsQueued(*InsertDraft(late)));
}

TEST_P(SchedulerTest, ARetryKeepsItsRoomThroughAShortDelay) {
  for (const char* id : {"a", "b"}) ASSERT_TRUE(Insert(id).ok());
  ASSERT_EQ(admitted.Next(), "a");
  End("a", internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_EXIT_CODE);
  ASSERT_TRUE(Insert("c").ok());
  ASSERT_EQ(told.Next(), "b");
  ASSERT_EQ(told.Next(), "c");
  OpenNextAttempt("a");
  EXPECT_EQ(admitted.Next(), "a");
}

TEST_P(SchedulerTest, APreemptionOutlastsARestartAndCostsNoRetry) {
  ASSERT_TRUE(Insert("victim", "meta { preemptible: true } run_policy { backoff_limit: 0 }").ok());
  for (int round = 0; round < 25; ++round) {
    ASSERT_EQ(admitted.Next(), "victim");
    const std::string urgent = absl::StrCat("urgent", round);
    ASSERT_TRUE(Insert(urgent, "meta { priority: 1 }").ok());
    ASSERT_EQ(stopped.Next(), "victim");
    if (round == 0) Restart();
    End("victim", internal::v1::ATTEMPT_STATE_STOPPED);
    OpenNextAttempt("victim");
    ASSERT_EQ(admitted.Next(), urgent);
    EXPECT_THAT(store->Get("victim")->experiment().status().message(),
                testing::StartsWith("preempted for " + urgent));
    End(urgent, internal::v1::ATTEMPT_STATE_SUCCEEDED);
  }
  ASSERT_EQ(admitted.Next(), "victim");
  // The cluster's own preemptions have a cap, of which those have used nothing.
  End("victim", internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_PREEMPTED);
  EXPECT_THAT(store->Get("victim")->experiment().status().message(), testing::EndsWith("in 1s"));
}

TEST_P(SchedulerTest, APauseHoldsAcrossARestartAndATimeoutNamesIt) {
  const auto pause = [](QueueSettings& settings) {
    settings.set_paused(true);
    return absl::OkStatus();
  };
  ASSERT_TRUE(store->Configure("default", "default", pause).ok());
  Restart();
  ASSERT_TRUE(Insert("a", "run_policy { pending_timeout_seconds: 1 }").ok());
  ASSERT_EQ(stopped.Next(), "a");
  EXPECT_THAT(store->Get("a")->experiment().status().message(),
              testing::HasSubstr("admin has paused"));
}

TEST_P(SchedulerTest, TheAccountOutlastsItsRecordAndIsCutToThePeriod) {
  ASSERT_TRUE(Insert("a", R"(meta { labels { key: "project" value: "llm" } })").ok());
  const absl::Time start = FromProto(store->Get("a")->experiment().create_time());
  auto seen = Seen("a", 1, internal::v1::ATTEMPT_STATE_SUCCEEDED);
  *seen.mutable_end_time() = ToProto(start + absl::Seconds(100));
  ASSERT_TRUE(Mutate("a", [&](Record& record) { return Observe(record, seen, {}, start); }).ok());
  ASSERT_TRUE(Await([&](Store::Done done) { store->Remove("a", std::move(done)); }).ok());
  const auto scan = [&](int from, int until) {
    std::string found;
    const auto note = [&](const UsageEntry& entry, absl::Duration time) {
      absl::StrAppend(&found, entry.labels().at("project"), " ", entry.resources(), " ",
                      absl::FormatDuration(time));
      return absl::OkStatus();
    };
    EXPECT_TRUE(
        store->ScanUsage(start + absl::Seconds(from), start + absl::Seconds(until), note).ok());
    return found;
  };
  EXPECT_EQ(scan(-50, 500), "llm memory=200Mi,replicas=2 1m40s");
  EXPECT_EQ(scan(10, 30), "llm memory=200Mi,replicas=2 20s");
  EXPECT_EQ(scan(100, 200), "");
  EXPECT_EQ(scan(-50, 0), "");
}

}  // namespace
}  // namespace slipway::experiment
