#include "services/submitter/core/attempt.h"

#include <gmock/gmock.h>

#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter {
namespace {

class AttemptTest : public testing::Test {
 protected:
  void Begin(const std::map<std::string, int>& roles, int stall_seconds = 0) {
    internal::v1::AttemptPlan plan = MakePlan("a", roles);
    plan.mutable_spec()->mutable_run_policy()->set_stall_timeout_seconds(stall_seconds);
    attempt.emplace(std::make_shared<Job>(*Job::FromPlan(plan)), Progress(), absl::Seconds(10));
    Report started;
    for (const auto& [role, replicas] : roles) {
      for (int index = 0; index < replicas; ++index) {
        started.replicas.push_back(Running(role, index));
      }
    }
    Tell(0, started);
  }

  void Tell(int second, Report report = {}) {
    attempt->Absorb(std::move(report), At(second));
    const auto read = [this](const v1::Replica& replica) { return reports[replica.index()]; };
    attempt->Decide(At(second), {[this] { return last_output; }, read});
  }

  internal::v1::AttemptObservation End(std::vector<v1::Replica> replicas = {}) {
    Tell(1000, {.replicas = std::move(replicas), .gone = true});
    return attempt->Observe();
  }

  bool stopping() const { return attempt->progress().verdict.has_value(); }

  std::optional<Attempt> attempt;
  absl::Time last_output = absl::InfinitePast();
  // By the replica's index.
  std::map<int, CrashReport> reports;
};

TEST_F(AttemptTest, AFailureStopsThePeersAndEndsOnlyOnceTheyAreGone) {
  Begin({{"Worker", 2}});
  Tell(5, {.replicas = {Exited("Worker", 1, 1, 5)}});
  EXPECT_TRUE(stopping());
  EXPECT_EQ(attempt->Observe().state(), internal::v1::ATTEMPT_STATE_RUNNING);

  const internal::v1::AttemptObservation end = End({Exited("Worker", 0, 2, 5)});
  EXPECT_EQ(end.reason(), v1::REASON_EXIT_CODE);
  EXPECT_EQ(end.message(), "worker-1 exited with code 1");
  EXPECT_EQ(end.replicas(0).state(), v1::REPLICA_STATE_STOPPED);
}

TEST_F(AttemptTest, TheEarliestFailureIsTheCauseWhateverItsKind) {
  Begin({{"Worker", 2}});
  const auto end =
      End({Exited("Worker", 0, 137, 6, v1::REASON_PREEMPTED), Exited("Worker", 1, 139, 5)});
  EXPECT_EQ(end.message(), "worker-1 exited with code 139 (SIGSEGV)");
}

TEST_F(AttemptTest, InATiePreemptionOutranksOomWhichOutranksAnExitCode) {
  std::vector<v1::Replica> ends = {Exited("Worker", 0, 1, 5),
                                   Exited("Worker", 1, 137, 5, v1::REASON_OOM_KILLED)};
  Begin({{"Worker", 3}});
  EXPECT_EQ(End(ends).reason(), v1::REASON_OOM_KILLED);
  ends.push_back(Exited("Worker", 2, 137, 5, v1::REASON_PREEMPTED));
  Begin({{"Worker", 3}});
  EXPECT_EQ(End(ends).reason(), v1::REASON_PREEMPTED);
}

TEST_F(AttemptTest, AnEarlierFailureThatIsReportedLateBecomesTheCause) {
  Begin({{"Worker", 2}});
  Tell(5, {.replicas = {Exited("Worker", 0, 1, 5)}});
  EXPECT_EQ(End({Exited("Worker", 1, 137, 5, v1::REASON_OOM_KILLED)}).cause().index(), 1);
}

v1::Replica TakenFromItsNode(int second) {
  v1::Replica replica = Exited("Worker", 1, 143, second, v1::REASON_PREEMPTED);
  replica.set_node("n2");
  return replica;
}

TEST_F(AttemptTest, ALossThatAClusterNoticesLateOutranksTheFailuresJustBeforeIt) {
  for (const auto& [second, reason] :
       {std::pair(60, v1::REASON_PREEMPTED), {900, v1::REASON_EXIT_CODE}}) {
    Begin({{"Worker", 2}});
    Tell(5, {.replicas = {Exited("Worker", 0, 1, 5)}});
    EXPECT_EQ(End({TakenFromItsNode(second)}).reason(), reason);
  }
}

TEST_F(AttemptTest, SilenceThatALostNodeExplainsIsNoStall) {
  Begin({{"Worker", 2}}, /*stall_seconds=*/10);
  Tell(20);
  ASSERT_TRUE(stopping());
  attempt->NoteDiagnosis({}, "");
  EXPECT_EQ(End({TakenFromItsNode(60)}).reason(), v1::REASON_PREEMPTED);
}

TEST_F(AttemptTest, AReplicaThatWeStoppedIsNoCauseEvenIfItsClockIsBehind) {
  Begin({{"Worker", 2}});
  Tell(5, {.replicas = {Exited("Worker", 1, 1, 5)}});
  EXPECT_EQ(End({Exited("Worker", 0, 143, 2)}).cause().index(), 1);
}

TEST_F(AttemptTest, Codes126And127MeanThatTheCommandWasNotFound) {
  for (const int code : {126, 127}) {
    Begin({{"Worker", 1}});
    EXPECT_EQ(End({Exited("Worker", 0, code, 1)}).reason(), v1::REASON_COMMAND_NOT_FOUND);
  }
}

TEST_F(AttemptTest, ExitZeroOnOurSignalIsNoSuccess) {
  Begin({{"Chief", 1}});
  attempt->OrderStop();
  Tell(5);
  EXPECT_EQ(End({Exited("Chief", 0, 0, 5)}).state(), internal::v1::ATTEMPT_STATE_STOPPED);
}

TEST_F(AttemptTest, AWorkerIsWaitedForAndItsLateFailureCounts) {
  Begin({{"Chief", 1}, {"Worker", 2}});
  Tell(5, {.replicas = {Exited("Chief", 0, 0, 5)}});
  Tell(500);
  EXPECT_FALSE(stopping());
  EXPECT_EQ(attempt->Observe().message(), "waiting for worker-0 and worker-1 to finish");
  EXPECT_EQ(End({Exited("Worker", 1, 1, 600)}).message(), "worker-1 exited with code 1");
}

TEST_F(AttemptTest, AWideJobNamesOnlySomeOfThoseThatItWaitsFor) {
  Begin({{"Chief", 1}, {"Worker", 500}});
  Tell(5, {.replicas = {Exited("Chief", 0, 0, 5)}});
  EXPECT_TRUE(attempt->Observe().message().ends_with("worker-7 and 492 more to finish"));
}

TEST_F(AttemptTest, AServerThatDiesOfItsLeadersSuccessDoesNotSpoilIt) {
  Begin({{"Chief", 1}, {"Ps", 1}});
  const internal::v1::AttemptObservation end =
      End({Exited("Ps", 0, 1, 5), Exited("Chief", 0, 0, 5)});
  EXPECT_EQ(end.state(), internal::v1::ATTEMPT_STATE_SUCCEEDED);
  EXPECT_EQ(end.message(), "ps-0 failed after the work was done");
}

TEST_F(AttemptTest, AnEvaluatorGetsAGraceFromTheSuccessOfTheRest) {
  Begin({{"Chief", 1}, {"Evaluator", 1}});
  Tell(8, {.replicas = {Exited("Chief", 0, 0, 5)}});
  EXPECT_EQ(attempt->NextDeadline(), At(15));
  Tell(14);
  EXPECT_FALSE(stopping());
  Tell(15);
  EXPECT_TRUE(stopping());
  EXPECT_EQ(End().message(), "stopped evaluator-0, which had not finished");
}

TEST_F(AttemptTest, AnEvaluatorThatFailsInItsGraceFailsTheAttempt) {
  Begin({{"Chief", 1}, {"Evaluator", 1}});
  Tell(5, {.replicas = {Exited("Chief", 0, 0, 5)}});
  EXPECT_EQ(End({Exited("Evaluator", 0, 1, 6)}).state(), internal::v1::ATTEMPT_STATE_FAILED);
}

TEST_F(AttemptTest, AReplicaThatOnlyLostItsPeerIsNoCauseEvenIfItExitsFirst) {
  Begin({{"Worker", 3}});
  reports[0] = {.exception = "RuntimeError: Connection reset", .time = At(3), .lost_peer = true};
  Tell(5, {.replicas = {Exited("Worker", 0, 1, 5)}});
  EXPECT_FALSE(stopping());

  reports[1] = {.exception = "KeyError: 'label'", .time = At(4)};
  Tell(7, {.replicas = {Exited("Worker", 1, 1, 7)}});
  EXPECT_TRUE(stopping());
  const internal::v1::AttemptObservation end = End();
  EXPECT_EQ(end.message(), "worker-1 raised KeyError: 'label'");
  EXPECT_EQ(end.cause().exception(), "KeyError: 'label'");
}

TEST_F(AttemptTest, AReplicaThatRaisedAndNeverExitsIsStoppedAndStillTheCause) {
  Begin({{"Worker", 2}});
  reports = {{0, {.lost_peer = true}}, {1, {.exception = "KeyError: 'label'", .time = At(4)}}};
  Tell(5, {.replicas = {Exited("Worker", 0, 134, 5)}});
  EXPECT_EQ(attempt->NextDeadline(), At(15));
  Tell(15);
  const internal::v1::AttemptObservation end = End({Exited("Worker", 1, 143, 16)});
  EXPECT_EQ(end.message(), "worker-1 raised KeyError: 'label'");
  EXPECT_EQ(end.replicas(1).state(), v1::REPLICA_STATE_FAILED);
}

TEST_F(AttemptTest, ATracebackThatAReplicaSurvivesIsNoCause) {
  Begin({{"Worker", 2}});
  reports[0] = {.exception = "ImportError: optional", .time = At(1)};
  Tell(5, {.replicas = {Exited("Worker", 1, 3, 5)}});
  Tell(15);
  EXPECT_EQ(End().message(), "worker-1 exited with code 3");
}

TEST_F(AttemptTest, AKillByTheKernelOutranksThePeerThatReportedItFirst) {
  Begin({{"Worker", 2}});
  reports[0] = {.lost_peer = true};
  Tell(5, {.replicas = {Exited("Worker", 0, 1, 5)}});
  Tell(6, {.replicas = {Exited("Worker", 1, 137, 6, v1::REASON_OOM_KILLED)}});
  EXPECT_EQ(End().reason(), v1::REASON_OOM_KILLED);
}

TEST_F(AttemptTest, ServersGetNoGrace) {
  Begin({{"Ps", 1}, {"Worker", 1}});
  Tell(5, {.replicas = {Exited("Worker", 0, 0, 5)}});
  EXPECT_TRUE(stopping());
}

TEST_F(AttemptTest, AStopOrderCutsTheGraceShortButKeepsTheSuccess) {
  Begin({{"Chief", 1}, {"Evaluator", 1}});
  Tell(5, {.replicas = {Exited("Chief", 0, 0, 5)}});
  attempt->OrderStop();
  Tell(6);
  EXPECT_TRUE(stopping());
  EXPECT_EQ(End().state(), internal::v1::ATTEMPT_STATE_SUCCEEDED);
}

TEST_F(AttemptTest, AFailureOfTheWholeOutranksTheReplicasThatDiedOfIt) {
  Begin({{"Worker", 1}});
  Tell(5, {.replicas = {Exited("Worker", 0, 143, 5)}, .failure = Failure{v1::REASON_LOST, "gone"}});
  const internal::v1::AttemptObservation end = End();
  EXPECT_EQ(end.reason(), v1::REASON_LOST);
  EXPECT_FALSE(end.has_cause());
}

TEST_F(AttemptTest, AStallCountsFromTheLastOutput) {
  Begin({{"Worker", 1}}, /*stall_seconds=*/60);
  last_output = At(30);
  Tell(60);
  EXPECT_EQ(attempt->NextDeadline(), At(90));
  Tell(90);
  EXPECT_NE(End().state(), internal::v1::ATTEMPT_STATE_FAILED);
  attempt->NoteDiagnosis({}, "worker-0 differs");
  EXPECT_EQ(End().reason(), v1::REASON_STALLED);
  EXPECT_THAT(End().message(), testing::HasSubstr("worker-0 differs"));
}

TEST_F(AttemptTest, SilenceIsNoStallWhileLogsAreInterruptedOrCatchingUp) {
  Begin({{"Worker", 1}}, /*stall_seconds=*/60);
  Tell(1, {.logs_interrupted = true});
  Tell(500, {.logs_interrupted = false});
  EXPECT_FALSE(stopping());
  Tell(510);
  EXPECT_TRUE(stopping());
}

}  // namespace
}  // namespace slipway::submitter
