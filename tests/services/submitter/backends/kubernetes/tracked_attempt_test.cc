#include "services/submitter/backends/kubernetes/tracked_attempt.h"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "absl/strings/match.h"
#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/logs/log_reader.h"
#include "services/submitter/logs/log_store.h"
#include "tests/services/submitter/backends/kubernetes/fake_cluster.h"
#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter::kubernetes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kRunningState[] = "running: {startedAt: '2026-01-01T00:00:00Z'}";
constexpr char kWaitingState[] = "waiting: {reason: ContainerCreating}";

std::string EndedState(int code) {
  return absl::StrCat("terminated: {startedAt: '2026-01-01T00:00:00Z', ",
                      "finishedAt: '2026-01-01T01:00:00Z', exitCode: ", code, "}");
}

// The real clock, which a test can put forward.
struct SkippingClock : Clock {
  absl::Time Now() const override { return Clock::Now() + absl::Seconds(skipped.load()); }
  absl::Duration Monotonic() const override {
    return Clock::Monotonic() + absl::Seconds(skipped.load());
  }

  std::atomic<int> skipped = 0;
};

// What the core would know from the reports so far.
struct Known : ReportSink {
  void Send(const AttemptKey& /*key*/, Report report) override {
    for (const v1::Replica& replica : report.replicas) replicas[replica.index()] = replica;
    if (!failure) failure = report.failure;
    waiting = report.waiting.value_or(waiting);
    memo = report.memo.value_or(memo);
    logs_interrupted = report.logs_interrupted.value_or(logs_interrupted);
    gone |= report.gone;
  }

  std::map<int, v1::Replica> replicas;
  std::optional<Failure> failure;
  std::string waiting;
  std::string memo;
  bool logs_interrupted = false;
  bool gone = false;
};

// One attempt of two workers.
class Tracking : public testing::Test {
 protected:
  Tracking() { loop.Start(); }
  ~Tracking() override {
    loop.Call([this] { attempt.reset(); });
    loop.Stop();
  }

  // As a new process would, with `resumed`.
  void Launch(bool resumed = false) {
    internal::v1::AttemptPlan plan = MakePlan("x-a", {{"Worker", 2}});
    plan.set_installation_id("ours");
    plan.mutable_spec()->mutable_meta()->set_namespace_("default");
    const auto job = std::make_shared<const Job>(Job::FromPlan(plan).value());
    loop.Call([&] {
      attempt.emplace(cluster, job, History{.resumed = resumed}, Memo::Parse(known.memo).value(),
                      std::nullopt);
    });
  }

  void LaunchAndCreate() {
    Launch();
    ASSERT_TRUE(Await([this] { return absl::StrContains(known.memo, "x-a-1-worker"); }));
  }

  // Makes or changes a pod, and tells the attempt as a watch would.
  Json ShowPod(int index, const std::string& state, const std::string& node = "node",
               const std::string& uid = "first") {
    Json pod = ParseYaml(absl::StrCat("{status: {containerStatuses: [{name: main, state: {", state,
                                      "}}]}, spec: {nodeName: '", node, "'}}"))
                   .value();
    pod["metadata"] = {{"name", absl::StrCat("pod-", index, "-", uid)},
                       {"namespace", "default"},
                       {"uid", absl::StrCat(uid, index)},
                       {"labels", {{kRoleLabel, "worker"}, {kIndexLabel, absl::StrCat(index)}}},
                       {"annotations",
                        {{kContainerAnnotation, "main"},
                         {"batch.kubernetes.io/job-completion-index", absl::StrCat(index)}}}};
    api.Put("pods", pod);
    loop.Call([&] { attempt->Observe(kPods, pod, /*deleted=*/false); });
    return pod;
  }

  void DeletePod(const Json& pod) {
    api.Remove("pods", Text(pod, {"metadata", "name"}));
    loop.Call([&] { attempt->Observe(kPods, pod, /*deleted=*/true); });
  }

  // Asks on the loop until `holds`. Each look moves the clock by `step` seconds.
  bool Await(const std::function<bool()>& holds, int step = 0) {
    for (const absl::Time end = absl::Now() + absl::Minutes(1); absl::Now() < end;) {
      clock.skipped += step;
      if (loop.Call([&] {
            loop.RunDueTimers();
            return holds();
          })) {
        return true;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  }

  bool AwaitState(int index, v1::ReplicaState state) {
    return Await([&] { return known.replicas[index].state() == state; });
  }
  bool AwaitChange(const std::string& change) {
    return Await([&] { return std::ranges::count(api.Changes(), change) > 0; });
  }
  Failure AwaitFailure(int step = 0) {
    EXPECT_TRUE(Await([this] { return known.failure.has_value(); }, step));
    return Snapshot().failure.value_or(Failure());
  }
  Known Snapshot() {
    return loop.Call([this] { return known; });
  }

  FakeCluster api;
  ScratchDirectory directory;
  const LogStore logs{directory.path(), 1 << 20};
  const PodSettings settings;
  Known known;
  SkippingClock clock;
  EventLoop loop{clock};
  ApiClient client{loop, {.server = api.url()}, {.count = [](const std::string&, int) {}}};
  const Cluster cluster{client, IndexedJobs(), settings, known, logs, absl::Minutes(5)};
  std::optional<TrackedAttempt> attempt;
};

TEST_F(Tracking, ACreateWhoseAnswerIsLostIsAdoptedAndNotRepeated) {
  api.FailCreates({{.code = 500}, {.code = 500}});
  Launch();
  ASSERT_TRUE(Await([this] { return absl::StrContains(known.memo, "x-a-1-worker"); }, 1));
  EXPECT_THAT(api.Changes(), ElementsAre("POST services x-a-1", "POST jobs x-a-1-worker"));
  EXPECT_FALSE(Snapshot().failure);
}

TEST_F(Tracking, ARefusedObjectFailsTheAttemptInTheServersWords) {
  api.FailCreates({{.code = 422, .body = R"({"message": "the name is bad"})"}});
  Launch();
  const Failure failure = AwaitFailure();
  EXPECT_EQ(failure.reason, v1::REASON_REJECTED);
  EXPECT_THAT(failure.message, HasSubstr("the name is bad"));
  EXPECT_THAT(api.Changes(), ElementsAre());
}

TEST_F(Tracking, AFullQuotaIsAWaitThatSaysWhy) {
  api.FailCreates({100, {.code = 403, .body = R"({"message": "exceeded quota: lab"})"}});
  Launch();
  EXPECT_TRUE(Await([this] { return absl::StrContains(known.waiting, "exceeded quota: lab"); }, 1));
  api.FailCreates({});
  EXPECT_TRUE(Await([this] { return api.Changes().size() == 2; }, 1));
  EXPECT_FALSE(Snapshot().failure);
}

TEST_F(Tracking, ARestartAdoptsThePodsThatRunAndCreatesNothing) {
  LaunchAndCreate();
  ShowPod(0, kRunningState);
  ShowPod(1, EndedState(3));
  loop.Call([this] {
    attempt.reset();
    known.replicas.clear();
  });
  Launch(/*resumed=*/true);
  ASSERT_TRUE(AwaitState(0, v1::REPLICA_STATE_RUNNING));
  ASSERT_TRUE(AwaitState(1, v1::REPLICA_STATE_FAILED));
  EXPECT_EQ(Snapshot().replicas[1].exit_code(), 3);
  EXPECT_EQ(api.Changes().size(), 2);
}

TEST_F(Tracking, AJobThatVanishedDuringARestartIsLostAndNotMadeAgain) {
  LaunchAndCreate();
  loop.Call([this] { attempt.reset(); });
  api.Remove("jobs", "x-a-1-worker");
  Launch(/*resumed=*/true);
  EXPECT_EQ(AwaitFailure().reason, v1::REASON_LOST);
  EXPECT_EQ(api.Changes().size(), 2);
}

TEST_F(Tracking, ADeletedPodIsAPreemptionIfItsJobIsStillThere) {
  LaunchAndCreate();
  DeletePod(ShowPod(0, kRunningState));
  ASSERT_TRUE(AwaitState(0, v1::REPLICA_STATE_FAILED));
  EXPECT_EQ(Snapshot().replicas[0].reason(), v1::REASON_PREEMPTED);
  EXPECT_FALSE(Snapshot().failure);
}

TEST_F(Tracking, APodThatGoesWithItsJobIsNoPreemption) {
  LaunchAndCreate();
  const Json pod = ShowPod(0, kRunningState);
  api.Remove("jobs", "x-a-1-worker");
  DeletePod(pod);
  EXPECT_EQ(AwaitFailure().reason, v1::REASON_LOST);
  EXPECT_NE(Snapshot().replicas[0].reason(), v1::REASON_PREEMPTED);
}

TEST_F(Tracking, ASecondPodForAReplicaIsStoppedAndTheFirstCountsAsLost) {
  LaunchAndCreate();
  ShowPod(0, kRunningState);
  ShowPod(0, kRunningState, "node", "second");
  EXPECT_TRUE(AwaitChange("PATCH pods pod-0-second"));
  ASSERT_TRUE(AwaitState(0, v1::REPLICA_STATE_FAILED));
  EXPECT_EQ(Snapshot().replicas[0].reason(), v1::REASON_PREEMPTED);
}

TEST_F(Tracking, APartlyScheduledGroupGivesItsNodesBackAfterTheTimeout) {
  LaunchAndCreate();
  ShowPod(0, kWaitingState);
  ShowPod(1, kWaitingState, /*node=*/"");
  const Failure failure = AwaitFailure(/*step=*/10);
  EXPECT_EQ(failure.reason, v1::REASON_REQUEUED);
  EXPECT_THAT(failure.message, HasSubstr("only 1 of 2 replicas were scheduled after 5m"));
  EXPECT_GE(clock.skipped, 290);
}

TEST_F(Tracking, WhileAWatchIsBlindNoGroupTimesOutAndSilenceIsNoStall) {
  LaunchAndCreate();
  loop.Call([this] { attempt->SetWatchTrouble("cannot reach it"); });
  ShowPod(0, kWaitingState);
  ShowPod(1, kWaitingState, /*node=*/"");
  ASSERT_TRUE(Await([this] { return known.waiting == "cannot reach it"; }, 1));
  ASSERT_TRUE(Await([this] { return clock.skipped > 3600; }, 100));
  EXPECT_FALSE(Snapshot().failure);
  EXPECT_TRUE(Snapshot().logs_interrupted);
}

TEST_F(Tracking, AStopEndsTheContainersAndSavesTheirLogsBeforeItDeletesAnything) {
  LaunchAndCreate();
  ShowPod(0, kRunningState);
  loop.Call([this] { attempt->Stop(); });
  ASSERT_TRUE(AwaitChange("PATCH pods pod-0-first"));
  EXPECT_EQ(api.Changes().size(), 3);
  const Json pod = ShowPod(0, EndedState(143));
  ASSERT_TRUE(AwaitChange("DELETE jobs x-a-1-worker"));
  EXPECT_EQ(LastLines(logs.Directory({"x-a", 1}, {"Worker", 0}), 5).at(0).text, "last words");
  EXPECT_FALSE(Snapshot().gone);
  DeletePod(pod);
  EXPECT_TRUE(Await([this] { return known.gone; }));
}

TEST_F(Tracking, AStopDoesNotWaitForEverForANodeThatIsDead) {
  LaunchAndCreate();
  ShowPod(0, kRunningState);
  loop.Call([this] { attempt->Stop(); });
  EXPECT_TRUE(Await([this] { return known.gone; }, 1));
  EXPECT_THAT(api.Changes(), testing::Contains("DELETE jobs x-a-1-worker"));
  EXPECT_GE(clock.skipped, 55);
}

TEST_F(Tracking, ADisruptionThatShowsOnlyAfterTheStopIsStillReported) {
  LaunchAndCreate();
  ShowPod(0, EndedState(1));
  Json pod = ShowPod(1, kRunningState);
  loop.Call([this] { attempt->Stop(); });
  ASSERT_TRUE(AwaitChange("PATCH pods pod-1-first"));
  pod["status"]["conditions"] =
      ParseYaml("[{type: DisruptionTarget, status: 'True', reason: TerminationByKubelet}]").value();
  loop.Call([&] { attempt->Observe(kPods, pod, /*deleted=*/false); });
  ASSERT_TRUE(AwaitState(1, v1::REPLICA_STATE_FAILED));
  EXPECT_EQ(Snapshot().replicas[1].reason(), v1::REASON_PREEMPTED);
}

TEST_F(Tracking, APodThatIsNeverEvictedFromItsLostNodeIsLostAsOfThen) {
  LaunchAndCreate();
  Json pod = ShowPod(0, kRunningState);
  const absl::Time since = absl::FromUnixSeconds(absl::ToUnixSeconds(absl::Now()));
  pod["status"]["conditions"] =
      ParseYaml("[{type: Ready, status: 'False'}, {type: ContainersReady, status: 'True'}]")
          .value();
  pod["status"]["conditions"][0]["lastTransitionTime"] =
      absl::FormatTime(since, absl::UTCTimeZone());
  loop.Call([&] { attempt->Observe(kPods, pod, /*deleted=*/false); });
  ShowPod(1, kRunningState);
  ASSERT_TRUE(Await([this] { return known.replicas[0].reason() == v1::REASON_PREEMPTED; }, 10));
  EXPECT_EQ(Snapshot().replicas[0].end_time().seconds(), absl::ToUnixSeconds(since));
  EXPECT_GE(clock.skipped, 500);
}

Json Denial() {
  return {{"reason", "FailedCreate"},
          {"message", "admission webhook \"a\" denied the request: no"}};
}

TEST_F(Tracking, AWebhooksDenialIsARejectionOnceItHasLasted) {
  LaunchAndCreate();
  loop.Call([&] { attempt->Observe(kEvents, Denial(), /*deleted=*/false); });
  EXPECT_EQ(AwaitFailure(/*step=*/1).reason, v1::REASON_REJECTED);
}

TEST_F(Tracking, ADenialThatPassesIsNone) {
  LaunchAndCreate();
  loop.Call([&] { attempt->Observe(kEvents, Denial(), /*deleted=*/false); });
  ASSERT_TRUE(Await([this] { return absl::StrContains(known.waiting, "denied"); }));
  ShowPod(0, kRunningState);
  ShowPod(1, kRunningState);
  ASSERT_TRUE(Await([this] { return clock.skipped > 600; }, 10));
  EXPECT_FALSE(Snapshot().failure);
}

TEST_F(Tracking, APeerThatHasNotStartedIsReleasedHoweverLongAnotherRan) {
  LaunchAndCreate();
  ShowPod(0, EndedState(0));
  ShowPod(1, kWaitingState);
  EXPECT_TRUE(AwaitChange("PATCH pods pod-1-first"));
}

TEST_F(Tracking, AGroupWithAPartInKueuesQueueKeepsItsPlaceForLonger) {
  LaunchAndCreate();
  const Json job = {{"metadata", {{"name", "x-a-1-worker"}, {"uid", "uid-1"}}},
                    {"spec", {{"suspend", true}}}};
  loop.Call([&] { attempt->Observe(kJobs, job, /*deleted=*/false); });
  ShowPod(0, kWaitingState);
  EXPECT_THAT(AwaitFailure(/*step=*/10).message, HasSubstr("after 30m"));
}

}  // namespace
}  // namespace slipway::submitter::kubernetes
