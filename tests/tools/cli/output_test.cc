#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "common/yaml/documents.h"
#include "tools/cli/output/describe.h"
#include "tools/cli/output/log_printer.h"
#include "tools/cli/output/table.h"

namespace slipway::cli {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

std::string PrintLogs(const LogPrinter::Options& options,
                      const std::vector<std::string>& responses) {
  testing::internal::CaptureStdout();
  Console console;
  LogPrinter printer(console, options);
  for (const std::string& text : responses) printer.Print(Parse<v1::StreamLogsResponse>(text));
  return testing::internal::GetCapturedStdout();
}

TEST(Printable, NothingThatSteersATerminalSurvives) {
  EXPECT_EQ(Printable("\x1b[1;31mred\x1b[0m\ta\r\nb"), "red a  b");
  EXPECT_EQ(Printable("\x1b]0;title\a"), "\uFFFD]0;title\uFFFD");
  EXPECT_EQ(Printable("\xc2\x9b|\x9b|\x7f"), "\uFFFD|\uFFFD|\uFFFD");
  EXPECT_EQ(Printable("naïve 学习 — ok"), "naïve 学习 — ok");
}

TEST(ShortDuration, ItKeepsTheTwoLargestUnits) {
  EXPECT_EQ(ShortDuration(absl::Seconds(-3)), "0.0s");
  EXPECT_EQ(ShortDuration(absl::Milliseconds(9999)), "9.9s");
  EXPECT_EQ(ShortDuration(absl::Seconds(185)), "3m05s");
  EXPECT_EQ(ShortDuration(absl::Hours(99)), "4d03h");
}

TEST(Table, ColumnsAlignByCharacterAndEmptyOnesGo) {
  Table table({"NAME", "POD", "NOTE"});
  table.Add({{"ééééé"}, {""}, {""}});
  table.Add({{"a"}, {""}, {"two\nlines"}});
  EXPECT_EQ(table.Render({}), "NAME   NOTE\nééééé  -\na      two lines\n");
}

TEST(Table, TheLastColumnIsCutToTheTerminal) {
  Table table({"ID", "MESSAGE"});
  table.Add({{"ab"}, {std::string(100, 'x')}});
  EXPECT_EQ(table.Render({}, 40), "ID  MESSAGE\nab  " + std::string(33, 'x') + "...\n");
}

TEST(Documents, YamlQuotesStringsThatReadAsSomethingElse) {
  const auto meta = Parse<v1::Meta>(R"(name: "digits" tags: ["1", "No", "a: b", "x\ny"])");
  EXPECT_EQ(ToDocument(meta, Format::kYaml, {.omit_defaults = true}).value(),
            "---\nname: digits\ntags:\n  - \"1\"\n  - \"No\"\n  - \"a: b\"\n  - \"x\\ny\"\n");
}

TEST(Documents, MapKeysAreSorted) {
  v1::Meta meta;
  for (const char* key : {"D", "B", "E", "A", "C"}) (*meta.mutable_env_vars())[key] = "";
  EXPECT_EQ(ToDocument(meta, Format::kJson, {.one_line = true, .omit_defaults = true}).value(),
            R"({"envVars":{"A":"","B":"","C":"","D":"","E":""}})"
            "\n");
}

TEST(LogPrinter, ALineInPiecesGetsOnePrefixUnlessAnotherComesBetween) {
  EXPECT_EQ(PrintLogs({}, {R"(role: "A" lines {text: "1" partial: true})",
                           R"(role: "A" lines {text: "2"} lines {text: "3" partial: true})",
                           R"(role: "B" lines {text: ""} lines {text: "4"})",
                           R"(role: "A" lines {text: "5"})"}),
            "[a-0] 12\n[a-0] 3\n[b-0] \n[b-0] 4\n[a-0] 5\n");
}

TEST(LogPrinter, TheLineFeedOfALineThatWasCutOffMakesNoEmptyLine) {
  EXPECT_EQ(PrintLogs({}, {R"(role: "A" lines {text: "1" partial: true})",
                           R"(role: "B" lines {text: "2"})",
                           R"(role: "A" lines {text: ""} lines {text: "3"})"}),
            "[a-0] 1\n[b-0] 2\n[a-0] 3\n");
}

TEST(LogPrinter, OneReplicaComesOutByteForByte) {
  EXPECT_EQ(PrintLogs({.name_replicas = false},
                      {R"(lines {text: "?" raw: "\377\r"} lines {text: "end" partial: true})"}),
            "\377\r\nend");
}

TEST(Describe, AFailureLeadsWithItsCause) {
  const auto experiment = Parse<v1::Experiment>(R"(
    id: "exp-1" spec {meta {name: "digits" cmd: "train\033[2J"}}
    status {
      phase: PHASE_FAILED reason: REASON_EXIT_CODE message: "worker-1 exited with 3"
      attempts {
        number: 1 end_time {}
        cause {role: "Worker" index: 1 last_log_lines: "KeyError\033[H"}
      }
    })");
  const std::string text = DescribeExperiment(experiment, {});
  EXPECT_THAT(text, StartsWith("digits (exp-1)  Failed (exit_code): worker-1 exited with 3\n\n"
                               "The last output of worker-1:\n  | KeyError"));
  EXPECT_THAT(text, HasSubstr("slipway logs exp-1 worker-1 --attempt 1"));
  EXPECT_THAT(text, Not(HasSubstr("\033")));
}

}  // namespace
}  // namespace slipway::cli
