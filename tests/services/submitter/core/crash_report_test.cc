#include "services/submitter/core/crash_report.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter {
namespace {

constexpr char kReset[] = "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection reset by peer";

std::string Raise(const std::string& exception, const std::string& rank = "",
                  const std::string& function = "<module>") {
  return absl::StrCat(rank, "Traceback (most recent call last):\n", rank,
                      "  File \"train.py\", line 3, in ", function, "\n", rank, "    step()\n",
                      rank, exception, "\n");
}

CrashReport ReportOf(const std::string& log, absl::Duration pace = absl::Seconds(1)) {
  std::vector<TailLine> tail;
  for (const absl::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    tail.push_back({At(0) + pace * tail.size(), std::string(line)});
  }
  return CrashReport::Read(tail);
}

std::string Chatter(int lines) {
  std::string text;
  while (lines-- > 0) text += "more output\n";
  return text;
}

TEST(CrashReport, GivesTheExceptionAndWhenItsTracebackBegan) {
  const CrashReport report =
      ReportOf("step 1\n 40%|##" + Raise("KeyError: 'label'") + "flushing\n");
  EXPECT_EQ(report.exception, "KeyError: 'label'");
  EXPECT_EQ(report.time, At(1));
  EXPECT_FALSE(report.lost_peer);
}

TEST(CrashReport, AScriptThatDoesNotCompileHasAnExceptionToo) {
  EXPECT_EQ(ReportOf("  File \"a.py\", line 1\n    a b\nSyntaxError: invalid syntax\n").exception,
            "SyntaxError: invalid syntax");
}

TEST(CrashReport, KnowsALostPeerWithOrWithoutATraceback) {
  EXPECT_TRUE(ReportOf(Raise(kReset, "[rank0]: ")).lost_peer);
  EXPECT_TRUE(
      ReportOf("terminate called\n  what(): NCCL error: remote process exited\n").lost_peer);
}

TEST(CrashReport, LooksPastALaunchersSummaryToTheRankThatFailedFirst) {
  const CrashReport report = ReportOf(
      Raise("KeyError: 'label'", "[default1]:[rank3]: ") + Raise(kReset, "[rank2]: ") +
      Raise("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ") + Chatter(20));
  EXPECT_EQ(report.exception, "KeyError: 'label'");
  EXPECT_EQ(report.lines.back(), "[default1]:[rank3]: KeyError: 'label'");
}

TEST(CrashReport, ALauncherWhoseRankWasKilledHasNoException) {
  EXPECT_EQ(ReportOf(Raise("errors.ChildFailedError: ") + Chatter(3)).exception, "");
}

TEST(CrashReport, TheFirstOfAChainSaysWhoseFaultItWas) {
  const std::string during =
      "During handling of the above exception, another exception occurred:\n";
  EXPECT_EQ(ReportOf(Raise("KeyError: 1") + during + Raise(kReset)).exception, "KeyError: 1");
  EXPECT_TRUE(ReportOf(Raise(kReset) + during + Raise("OSError: no")).lost_peer);
  EXPECT_EQ(ReportOf(Raise("KeyError: 1") + during + Raise("OSError: no")).exception,
            "OSError: no");
}

TEST(CrashReport, ATracebackThatTheProgramOutlivedIsNotItsEnd) {
  EXPECT_EQ(ReportOf(Raise("OSError: retrying", "", "download") + Chatter(1)).exception, "");
  EXPECT_EQ(ReportOf(Raise("OSError: no cache") + Chatter(100)).exception, "");
  EXPECT_EQ(ReportOf(Raise("ImportError: optional") + Chatter(1)).exception, "");
  EXPECT_TRUE(ReportOf(Raise("OSError: no cache") + Raise(kReset)).lost_peer);
  EXPECT_TRUE(ReportOf(Raise("OSError: no cache") + Raise(kReset, "[rank0]: ") +
                       Raise("errors.ChildFailedError: "))
                  .lost_peer);
}

TEST(CrashReport, FindsARanksTracebackOnTheLineOfAProgressBar) {
  for (const std::string tee : {"", "[default0]:"}) {
    std::string log = Raise("KeyError: 1", tee + "[rank1]: ");
    log.insert(tee.size(), " 50%|## | 3/6 [00:01<00:01, 2.9it/s]");
    EXPECT_EQ(ReportOf(log).exception, "KeyError: 1") << log;
  }
}

TEST(CrashReport, TakesAHintAfterATracebackAndTheMarginOfAGroupAsPartOfIt) {
  const absl::Duration at_once = absl::Milliseconds(1);
  EXPECT_EQ(
      ReportOf(Raise("KeyError: 1", "", "main") + "Set HYDRA_FULL_ERROR=1\n", at_once).exception,
      "KeyError: 1");
  EXPECT_EQ(ReportOf(Raise("ExceptionGroup: 1 sub-exception", "  | ") +
                         Raise("KeyError: 1", "    | ", "task") + "    +-----\n",
                     at_once)
                .exception,
            "KeyError: 1");
}

}  // namespace
}  // namespace slipway::submitter
