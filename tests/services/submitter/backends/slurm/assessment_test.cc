#include "services/submitter/backends/slurm/assessment.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace slipway::submitter::slurm {
namespace {

constexpr absl::Time kMoment = absl::FromUnixSeconds(1'800'000'000);

TaskJournal RunningTask() {
  return {.node = "n1",
          .host = "n1",
          .port = 15000,
          .supervised = {.supervisor = 1, .command = 2, .start_time = kMoment, .program = 2}};
}

TaskJournal EndedTask(int code, Interruption interruption = Interruption::kNone) {
  TaskJournal task = RunningTask();
  task.interruption = interruption;
  task.supervised.exit = Exit{code, kMoment + absl::Seconds(1)};
  task.supervised.done = true;
  return task;
}

Report ReportOf(Evidence evidence) {
  evidence.claim.job_id = "7";
  return Assess(evidence, kMoment + absl::Hours(1)).report;
}

v1::Reason ReasonOf(const Evidence& evidence) {
  return ReportOf(evidence).failure.value_or(Failure()).reason;
}

TEST(SlurmAssessment, AJobWhoseTasksHaveEndedNeedsNoController) {
  const Report report =
      ReportOf({.tasks = {EndedTask(0), EndedTask(3)}, .batch = {.finished = true}});

  EXPECT_TRUE(report.gone);
  EXPECT_FALSE(report.failure);
  EXPECT_EQ(report.replicas[1].exit_code(), 3);
}

TEST(SlurmAssessment, AfterASignalNoEndIsToldUntilSlurmSaysWhy) {
  Evidence evidence{.tasks = {EndedTask(0, Interruption::kTermination), EndedTask(1)},
                    .batch = {.finished = true},
                    .job = SlurmJob{.state = "COMPLETING"},
                    .is_after_signal = true};

  const Report open = ReportOf(evidence);
  evidence.job->state = "TIMEOUT";

  EXPECT_FALSE(open.gone);
  EXPECT_THAT(open.replicas,
              ::testing::Each(::testing::Property(&v1::Replica::state, v1::REPLICA_STATE_RUNNING)));
  EXPECT_EQ(ReasonOf(evidence), v1::REASON_TIME_LIMIT);
}

TEST(SlurmAssessment, TheWarningOfAPreemptionIsNoTimeLimit) {
  Evidence evidence{.tasks = {EndedTask(0, Interruption::kWarning)},
                    .job = SlurmJob{.state = "RUNNING"},
                    .is_after_signal = true};
  EXPECT_EQ(ReasonOf(evidence), v1::REASON_TIME_LIMIT);

  evidence.job->is_preempted = true;
  EXPECT_EQ(ReasonOf(evidence), v1::REASON_PREEMPTED);
}

TEST(SlurmAssessment, AForgottenJobIsExplainedByItsOutput) {
  const auto reason_for = [](const char* output) {
    return ReasonOf({.tasks = {RunningTask()}, .output = output, .is_forgotten = true});
  };

  EXPECT_EQ(reason_for("*** JOB 7 ON n1 CANCELLED AT 2027 DUE TO TIME LIMIT ***"),
            v1::REASON_TIME_LIMIT);
  EXPECT_EQ(reason_for("*** JOB 7 ON n1 CANCELLED AT 2027 DUE to SIGNAL Terminated ***"),
            v1::REASON_LOST);
  EXPECT_EQ(reason_for("error: Detected 1 oom_kill event in StepId=7.0"), v1::REASON_OOM_KILLED);
  EXPECT_EQ(reason_for("*** STEP 7.0 ON n1 CANCELLED AT 2027 ***"), v1::REASON_PREEMPTED);
  EXPECT_EQ(reason_for(""), v1::REASON_PREEMPTED);
}

TEST(SlurmAssessment, TasksThatSrunCannotStartAreNotRetried) {
  const Report report = ReportOf({.tasks = {TaskJournal()},
                                  .batch = {.finished = true},
                                  .output = "srun: error: Unable to create step",
                                  .job = SlurmJob{.state = "FAILED"}});

  ASSERT_TRUE(report.failure);
  EXPECT_EQ(report.failure->reason, v1::REASON_REJECTED);
  EXPECT_THAT(report.failure->message, ::testing::EndsWith(": Unable to create step"));
}

TEST(SlurmAssessment, NoInterruptedReplicaSucceedsAndNoEndLacksACause) {
  const std::vector<std::string> states = {"RUNNING", "COMPLETING", "COMPLETED", "FAILED",
                                           "TIMEOUT", "CANCELLED",  "NODE_FAIL", "PENDING"};
  for (int round = 1; round <= 5000; ++round) {
    std::mt19937 random(round);
    Evidence evidence{.batch = {.finished = random() % 2 == 0},
                      .is_forgotten = random() % 5 == 0,
                      .is_after_signal = random() % 2 == 0};
    if (!evidence.is_forgotten) {
      evidence.job = SlurmJob{.state = states[random() % states.size()],
                              .restarts = random() % 6 == 0 ? 1 : 0};
    }
    for (int rank = 0; rank < 2; ++rank) {
      constexpr Interruption kKinds[] = {Interruption::kNone, Interruption::kMemory,
                                         Interruption::kWarning, Interruption::kTermination};
      TaskJournal task = random() % 3 == 0 ? RunningTask() : EndedTask(random() % 4 == 0 ? 1 : 0);
      task.interruption = kKinds[random() % std::size(kKinds)];
      evidence.tasks.push_back(task);
    }

    const Report report = ReportOf(evidence);

    for (int rank = 0; rank < 2; ++rank) {
      ASSERT_TRUE(report.replicas[rank].state() != v1::REPLICA_STATE_SUCCEEDED ||
                  evidence.tasks[rank].interruption == Interruption::kNone)
          << round;
    }
    const auto count = [&report](v1::ReplicaState state) {
      return std::ranges::count(report.replicas, state, &v1::Replica::state);
    };
    ASSERT_TRUE(!report.gone || report.failure || count(v1::REPLICA_STATE_FAILED) > 0 ||
                count(v1::REPLICA_STATE_SUCCEEDED) == 2)
        << round;
  }
}

}  // namespace
}  // namespace slipway::submitter::slurm
