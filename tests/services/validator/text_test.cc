#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/services/validator/verdict.h"

namespace slipway::validator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::SizeIs;
using testing::UnorderedElementsAre;

std::string JsonWith(const std::string& meta) {
  return R"({"meta": {"name": "a", "framework": "PyTorch", )" + meta +
         R"(}, "spec": {"Worker": {}}})";
}

std::string YamlWith(const std::string& meta) {
  return "spec: {Worker: {}}\nmeta:\n  name: a\n  framework: PyTorch\n" + meta;
}

std::string Times(int count, const std::string& text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += absl::StrReplaceAll(text, {{"#", absl::StrCat(i)}});
  return all;
}

TEST(Json, EscapesAreReadExactly) {
  EXPECT_EQ(
      Accepted(JsonWith(R"("cmd": "\ud83d\ude00 \/ \t \u00e9 \u0085 \u003d \\n")")).meta().cmd(),
      "\U0001F600 / \t \u00e9 \xC2\x85 = \\n");
  EXPECT_EQ(Accepted(JsonWith("\"cmd\": \"a \u2028 \x7f\"")).meta().cmd(), "a \u2028 \x7f");
}

TEST(Json, TabsCommentsAndTrailingCommasChangeNothing) {
  const v1::ExperimentSpec clean = Accepted(kSpec);
  EXPECT_THAT(Accepted("\t" + JsonWith("\n\t\"cmd\"\n:\t\"run\"")), SameAs(clean));
  EXPECT_THAT(Accepted("// a\n" + JsonWith(R"(/* b */ "cmd": "run")")), SameAs(clean));
  EXPECT_THAT(Accepted(JsonWith(R"("cmd": "run",)")), SameAs(clean));
}

TEST(Json, NumbersAndBooleansKeepTheirSpelling) {
  EXPECT_THAT(Accepted(JsonWith(R"("cmd": true, "envVars": {"A": 0.10, "B": 1e3, "C": -0,
                                   "D": 123456789012345678901234567890, "E": -7})"))
                  .meta()
                  .env_vars(),
              UnorderedElementsAre(Pair("A", "0.10"), Pair("B", "1e3"), Pair("C", "-0"),
                                   Pair("D", "123456789012345678901234567890"), Pair("E", "-7")));
}

TEST(Json, ALineBreakInAStringIsNotTakenForASpace) {
  EXPECT_THAT(Check(JsonWith("\"cmd\": \"a\nb\"")), IsRefused("must be escaped"));
}

TEST(Json, AViolationHasTheLineAndColumnOfItsKey) {
  EXPECT_THAT(Check(JsonWith("\"cmd\": 1,\n \"target\": \"\u00e9\", \"tgas\": []")),
              IsRefused("meta.tgas: is not a field; did you mean \"tags\"? (line 2, column 17)"));
}

TEST(Json, ARepeatedKeyIsRefused) {
  EXPECT_THAT(Check(JsonWith("\"cmd\": \"a\",\n\"cmd\": \"b\"")),
              IsRefused("meta.cmd: is given twice, first on line 1; keep one (line 2, column 1)"));
}

TEST(Json, ASyntaxErrorQuotesNothing) {
  const auto response = Check("{\"code\":\n {\"password\": \"hunter2");
  EXPECT_THAT(response, IsRefused("not valid JSON: invalid string: missing closing quote (line 2"));
  EXPECT_THAT(response.DebugString(), Not(HasSubstr("hunter2")));
}

TEST(Yaml, ScalarsKeepTheirSpelling) {
  EXPECT_THAT(
      Accepted(YamlWith("  cmd: x\n  envVars: {A: 0.10, B: 1e3, C: 007, D: no, null: 'null'}"))
          .meta()
          .env_vars(),
      UnorderedElementsAre(Pair("A", "0.10"), Pair("B", "1e3"), Pair("C", "007"), Pair("D", "no"),
                           Pair("null", "null")));
}

TEST(Yaml, AByteOrderMarkAndCrlfChangeNothing) {
  const std::string text = YamlWith("  cmd: |\n    one\n    two\n");
  EXPECT_EQ(Accepted(text).meta().cmd(), "one\ntwo\n");
  EXPECT_THAT(Accepted("\uFEFF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}})),
              SameAs(Accepted(text)));
}

TEST(Yaml, OwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
  const v1::ExperimentSpec spec = Accepted(R"(
x-small: &small {resources: cpu=1, replicas: 5}
big: &big {resources: cpu=8, cmd: other}
meta: {name: a, framework: PyTorch, cmd: run}
spec:
  Master: {replicas: 1, <<: [*small, *big]}
  Worker: *small)");
  EXPECT_EQ(spec.spec().at("Master").replicas(), 1);
  EXPECT_EQ(spec.spec().at("Master").resources(), "cpu=1");
  EXPECT_EQ(spec.spec().at("Master").cmd(), "other");
  EXPECT_EQ(spec.spec().at("Worker").replicas(), 5);
}

TEST(Yaml, WhatWouldBeMisreadIsRefusedWithItsCause) {
  EXPECT_THAT(Check(YamlWith("  cmd: \"cut off\n")), IsRefused("quoted scalar from line 5"));
  EXPECT_THAT(Check(YamlWith("  cmd: ! grep x")), IsRefused("starts with !"));
  EXPECT_THAT(Check(YamlWith("  cmd: echo a: b")), IsRefused("in quotes (line 5, column 14)"));
  EXPECT_THAT(Check(YamlWith("  cmd: {{command}}")), IsRefused("starts with { or ["));
  EXPECT_THAT(Check(YamlWith("  command: [ls, ~]")), IsRefused("meta.command[1]: is null"));
  EXPECT_THAT(Check("meta:\n\tname: a"), IsRefused("spaces, not tabs (line 2, column 1)"));
  EXPECT_THAT(Check("```yaml\n" + kSpec + "```\n"), IsRefused("code fence"));
  EXPECT_THAT(Check("meta:\n  name:\u00A0x\n  cmd: b"), IsRefused("line 2 has a no-break space"));
  EXPECT_THAT(Check("meta: {<<: a}"), IsRefused("merge key"));
  EXPECT_THAT(Check("a: &a [*a]"), IsRefused("names no anchor"));
}

TEST(Text, OtherEncodingsAreRefusedWhereTheyFirstShow) {
  EXPECT_THAT(Check("meta:\n  name: caf\xE9\n"), IsRefused("save it as UTF-8 (line 2, column 12)"));
  EXPECT_THAT(Check(JsonWith(R"("cmd": "a")") + '\0' + "more"), IsRefused("not UTF-8"));
}

TEST(Text, WhatIsNoSpecIsCalledWhatItIs) {
  EXPECT_THAT(Check(""), IsRefused("the spec is empty"));
  EXPECT_THAT(Check("# nothing\n---\n"), IsRefused("the spec is empty"));
  EXPECT_THAT(Check("[1]"), IsRefused("the spec is a list"));
  EXPECT_THAT(Validate({}), IsRefused("there is no spec"));
}

TEST(Text, AnUnknownKeyIsOneViolationThatSaysWhatWasMeant) {
  EXPECT_THAT(Check("meta: {name: a, framwork: PyTorch, cmd: x}\nspec: {Worker: {}}"),
              IsRefused("did you mean \"framework\"?"));
  EXPECT_THAT(Check(YamlWith("  cmd: x\n  env: {}")), IsRefused("did you mean \"envVars\"?"));
  EXPECT_THAT(Check(kSpec + "runPolicy: {retries: 1}"), IsRefused("mean \"backoffLimit\"?"));
  EXPECT_THAT(Check(kSpec + "backoffLimit: 1"), IsRefused("it belongs under runPolicy"));
  EXPECT_THAT(Check(kSpec + "environment: {colour: a}"), IsRefused("write image or name"));
  EXPECT_THAT(Check(kSpec + "\"\\e[2J\": a"), IsRefused("\\x1b[2J: is not a field"));
}

TEST(Text, AFieldMayGoByItsProtoNameButNotByBoth) {
  EXPECT_EQ(Accepted(kSpec + "run_policy: {backoff_limit: 7}").run_policy().backoff_limit(), 7);
  EXPECT_THAT(Check(kSpec + "run_policy: {}\nrunPolicy: {}"),
              IsRefused("also given as run_policy"));
}

TEST(Text, AValueOfTheWrongTypeIsOneViolation) {
  EXPECT_THAT(Check(YamlWith("  cmd: [a, b]")), IsRefused("use \"command\""));
  EXPECT_THAT(Check(YamlWith("  command: a b")), IsRefused("use \"cmd\""));
  EXPECT_THAT(Check("meta: a\nspec: {Worker: {}}"), IsRefused("meta: is a single value"));
  for (const char* count : {"two", "1.5", "99999999999", "nan", "''"}) {
    EXPECT_THAT(Check(absl::StrCat(kSpec, "runPolicy: {backoffLimit: ", count, "}")),
                IsRefused("write a whole number"));
  }
  EXPECT_EQ(Accepted(kSpec + "runPolicy: {backoffLimit: '2.0'}").run_policy().backoff_limit(), 2);
}

TEST(Documents, ARequestTakesOneThatIsNotEmpty) {
  EXPECT_THAT(Accepted("---\n---\n" + kSpec + "---\n# end\n"), SameAs(Accepted(kSpec)));
  EXPECT_THAT(Check(kSpec + "---\n" + kSpec), IsRefused("second YAML document starts here"));
}

TEST(Documents, SplitOnesKeepTheirLineNumbersAndTheirOwnMistakes) {
  const std::vector<std::string> documents = SplitDocuments(
      "\uFEFF# head\n---\n" + kSpec + "--- # broken\r\na: [\n---\n...\n%YAML 1.2\n---\n" + kSpec +
      "extra: 1\n---\n");
  ASSERT_THAT(documents, SizeIs(3));
  EXPECT_THAT(Accepted(documents[0]), SameAs(Accepted(kSpec)));
  EXPECT_THAT(Check(documents[1]), IsRefused("not valid YAML"));
  EXPECT_THAT(Check(documents[2]), IsRefused("(line 13, column 1)"));
}

TEST(Documents, JsonObjectsOneAfterAnotherAreSplitToo) {
  const std::string one = JsonWith("\"cmd\": \"run\"") + "\r\n";
  EXPECT_THAT(SplitDocuments(one + "\n" + one), ElementsAre(one + "\n", "\n\n" + one));
  EXPECT_THAT(SplitDocuments("{\"a\": [\n{},\n{}\n]}"), SizeIs(1));
}

TEST(Documents, OnlyAMarkerAtTheStartOfALineSplits) {
  const std::string text = YamlWith("  cmd: |\n    a\n    ---\n    b\n---x: 1\n");
  EXPECT_THAT(SplitDocuments(text), ElementsAre(text));
  EXPECT_THAT(SplitDocuments(""), ElementsAre(""));
}

TEST(Limits, EachIsNamedByItsRefusal) {
  EXPECT_THAT(Check(kSpec + std::string(kMaxSpecBytes, '\n')), IsRefused("limit is 1 MiB"));
  EXPECT_THAT(Check(std::string(500'000, '[')), IsRefused("limit is 32 levels"));
  EXPECT_THAT(Check(Times(100'000, "{\"a\":")), IsRefused("limit is 32 levels"));
  EXPECT_THAT(Check("a: [" + Times(60'000, "1,") + "]"), IsRefused("limit is 50000 values"));
  EXPECT_THAT(Check(Times(2000, "%TAG !a#! b\n") + "---\n" + kSpec), IsRefused("%TAG"));
  EXPECT_THAT(SplitDocuments(Times(1000, "---\na: 1\n")), SizeIs(1000));
  EXPECT_THAT(Check(SplitDocuments(Times(1001, "---\na: 1\n")).at(0)), IsRefused("up to 1000"));
}

TEST(Limits, AliasesCannotMultiplyASpec) {
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 30; ++i) {
    absl::StrAppend(&laughs, "a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  }
  EXPECT_THAT(Check(laughs), IsRefused("aliases expanded"));
  EXPECT_THAT(Check("a: &a " + std::string(100'000, 'x') + "\nb: [" + Times(100, "*a,") + "]"),
              IsRefused("aliases expanded"));
  const std::string deep = std::string(20, '[') + "@" + std::string(20, ']');
  EXPECT_THAT(Check("a: &a " + absl::StrReplaceAll(deep, {{"@", "x"}}) +
                    "\nb: " + absl::StrReplaceAll(deep, {{"@", "*a"}})),
              IsRefused("32 levels"));
}

TEST(Limits, ViolationsPastTheThousandthAreCounted) {
  const std::vector<std::string> violations = Violations(Check(kSpec + Times(1500, "k#: 1\n")));
  ASSERT_THAT(violations, SizeIs(1001));
  EXPECT_EQ(violations.back(), "500 more are left out");
}

}  // namespace
}  // namespace slipway::validator
