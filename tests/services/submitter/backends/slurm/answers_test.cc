#include "services/submitter/backends/slurm/answers.h"

#include <gmock/gmock.h>

#include "services/submitter/backends/slurm/diagnosis.h"
#include "services/submitter/backends/slurm/task/environment.h"

namespace slipway::submitter::slurm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Pair;

TEST(SlurmQueue, OtherJobsOfTheUserAndWarningsAreLeftOut) {
  const auto jobs = ParseQueue(
      "squeue: warning: something\n"
      "7|N/A|PENDING|1800000000|N/A|0|ReqNodeNotAvail, UnavailableNodes:n3|x-1.1.ours\n"
      "8|N/A|RUNNING|1700000000|N/A|0|None|a|name|with|bars\n"
      "9|N/A|RUNNING|1700000000|N/A|0|None|x-1.1.theirs\n",
      ".ours");

  ASSERT_THAT(jobs, ElementsAre(Key("7")));
  EXPECT_EQ(jobs.at("7").reason, "ReqNodeNotAvail, UnavailableNodes:n3");
  EXPECT_EQ(jobs.at("7").start_time, absl::FromUnixSeconds(1800000000));
}

TEST(SlurmQueue, AHeterogeneousJobEndsWithItsLastComponentAndForItsGravestCause) {
  const auto state_of = [](const std::string& first, const std::string& second) {
    const auto jobs = ParseQueue(
        "4|3|" + second + "|1|N/A|0|None|x.ours\n3|3|" + first + "|1|N/A|0|None|x.ours\n", ".ours");
    EXPECT_THAT(jobs, ElementsAre(Key("3")));
    return jobs.at("3").state;
  };

  EXPECT_EQ(state_of("CANCELLED", "NODE_FAIL"), "NODE_FAIL");
  EXPECT_EQ(state_of("PREEMPTED", "CANCELLED"), "PREEMPTED");
  EXPECT_EQ(state_of("COMPLETED", "COMPLETING"), "COMPLETING");
  EXPECT_EQ(state_of("RUNNING", "SUSPENDED"), "SUSPENDED");
}

TEST(SlurmQueue, AStateOfALaterReleaseIsNoEnd) {
  EXPECT_FALSE(SlurmJob{.state = "SOMETHING_NEW"}.HasEnded());
}

TEST(SlurmAnswers, TimeLimitsAreReadInEveryForm) {
  EXPECT_THAT(ParsePartitions("a*|2-00:00:00\nb|1:30:00\nc|5:00\nd|infinite\n"),
              ElementsAre(Pair("", absl::Hours(48)), Pair("a", absl::Hours(48)),
                          Pair("b", absl::Minutes(90)), Pair("c", absl::Minutes(5)),
                          Pair("d", absl::InfiniteDuration())));
}

TEST(SlurmAnswers, TheJobIdIsFoundAmongASitesRemarks) {
  EXPECT_EQ(ParseJobId("sbatch: 40 hours are left\n4711;cluster\n"), "4711");
  EXPECT_EQ(ParseJobId("sbatch: 40 hours are left\n"), "");
}

TEST(SlurmAnswers, ALimitOnSubmissionsPassesAndOneOnSizeDoesNot) {
  const std::string policy =
      "\nsbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job "
      "submit limit, user's size and/or time limits)";

  EXPECT_TRUE(IsTransientError("sbatch: error: AssocMaxSubmitJobLimit" + policy));
  EXPECT_FALSE(IsTransientError("sbatch: error: QOSMaxGRESPerJob" + policy));
}

TEST(SlurmReasons, OnlyThoseThatWaitingCannotCureFail) {
  for (const char* reason : {"QOSMaxCpuPerJobLimit", "AssocMaxWallDurationPerJobLimit",
                             "QOSMinGRES", "PartitionTimeLimit", "InvalidAccount"}) {
    EXPECT_EQ(ExplainPending(reason).failure, v1::REASON_REJECTED) << reason;
  }
  for (const char* reason : {"QOSMaxGRESPerUser", "AssocGrpGRES", "QOSMaxJobsPerUserLimit",
                             "ReqNodeNotAvail, Reserved for maintenance", "SomethingNew"}) {
    EXPECT_EQ(ExplainPending(reason).failure, std::nullopt) << reason;
    EXPECT_THAT(ExplainPending(reason).words, HasSubstr(reason));
  }
}

TEST(SlurmEnvironment, TheSpecWinsOverTheNodeAndThatOverTheCaller) {
  TaskOrder order{.placeholder_mark = "mark",
                  .inherited = {"A=caller", "B=caller", "C=caller", "CUDA_VISIBLE_DEVICES=7"},
                  .server_variables = {"C"},
                  .has_gpus = true};
  order.instructions.environment = {"A=" + order.HostPlaceholder(1) + ":" +
                                    order.PortPlaceholder(0) + "0"};

  EXPECT_THAT(EnvironmentOnNode(order, {{"n1", "11"}, {"n2", "22"}},
                                {"A=node", "B=node", "C=server", "CUDA_VISIBLE_DEVICES=1",
                                 "SLURM_JWT=secret", "SLURM_PROCID=1"}),
              ElementsAre("A=n2:110", "B=node", "C=caller", "CUDA_VISIBLE_DEVICES=1"));
}

}  // namespace
}  // namespace slipway::submitter::slurm
