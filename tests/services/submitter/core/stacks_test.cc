#include "services/submitter/core/stacks.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter {
namespace {

constexpr char kInAllReduce[] = "/usr/lib/python3/torch/distributed/distributed_c10d.py";

// A probe's answer for one process, which is in `file`, called from train.py.
std::string Answer(int pid, int parent, const std::string& rank, const std::string& file) {
  return absl::StrCat("process ", pid, " ", parent, " ", rank, " - hooked\n",
                      "Current thread 0x1 (most recent call first):\n  File \"", file,
                      "\", line 5 in f\n  File \"/app/train.py\", line 9 in <module>\n");
}

v1::StackReport Folded(const std::vector<std::string>& answers, size_t max_bytes = 1 << 20) {
  const Job job = *Job::FromPlan(MakePlan("a", {{"Worker", static_cast<int>(answers.size())}}));
  std::vector<ProbedStacks> replicas;
  replicas.reserve(answers.size());
  for (const std::string& answer : answers) {
    replicas.push_back(
        {Running("Worker", static_cast<int>(replicas.size())), ReadProbedProcesses(answer)});
  }
  return FoldStacks(job.group, replicas, max_bytes).report;
}

TEST(Stacks, OfTwoRanksTheOneThatIsNotInACollectiveDiffers) {
  EXPECT_EQ(Folded({Answer(1, 0, "0", "/app/data.py"), Answer(1, 0, "1", kInAllReduce)}).summary(),
            "worker-0 (rank 0) differs from the others: it is at data.py:5 in f");
}

TEST(Stacks, NobodyIsBlamedInATieOrWhereAllAgree) {
  for (const char* second : {"/app/a.py", "/app/b.py"}) {
    EXPECT_EQ(Folded({Answer(1, 0, "0", "/app/a.py"), Answer(1, 0, "1", second)}).summary(), "");
  }
}

TEST(Stacks, LaunchersAndDataLoadersAreNotRanks) {
  const std::string launcher = Answer(1, 0, "0", "/lib/torch/distributed/launcher/api.py");
  const v1::StackReport report =
      Folded({launcher + Answer(2, 1, "0", "/app/a.py") + Answer(3, 1, "1", "/app/a.py") +
              Answer(4, 3, "1", "/app/loader.py")});
  ASSERT_EQ(report.stacks_size(), 3);
  EXPECT_THAT(report.stacks(0).processes(),
              testing::ElementsAre("worker-0 (rank 0)", "worker-0 (rank 1)"));
  EXPECT_TRUE(report.stacks(1).auxiliary() && report.stacks(2).auxiliary());
  EXPECT_EQ(report.summary(), "");
}

TEST(Stacks, NoOtherThreadIsTakenForAMainThreadThatWasCutOff) {
  const std::string usual = Answer(1, 0, "-", "/app/a.py");
  const v1::StackReport report =
      Folded({usual, usual, Answer(1, 0, "-", "/app/idle.py") + "...\n"});
  EXPECT_EQ(report.summary(), "");
  EXPECT_THAT(report.stacks(1).frames(), testing::ElementsAre(testing::HasSubstr("not known")));
}

TEST(Stacks, AThousandRanksFoldAndTheOddOneSurvivesTheLimit) {
  std::vector<std::string> answers(1000, Answer(1, 0, "-", kInAllReduce));
  answers[777] = Answer(1, 0, "777", "/app/data.py");
  EXPECT_EQ(Folded(answers).stacks(1).count(), 999);
  const v1::StackReport cut = Folded(answers, /*max_bytes=*/1);
  EXPECT_THAT(cut.stacks(0).processes(), testing::ElementsAre("worker-777 (rank 777)"));
  EXPECT_THAT(cut.warnings(), testing::ElementsAre("1 more stacks were left out"));
}

}  // namespace
}  // namespace slipway::submitter
