#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/yaml/emit.h"
#include "common/yaml/parse.h"

namespace slipway {
namespace {

std::string YamlProblem(const std::string& text) {
  return std::string(yaml::Load(text).status().message());
}

TEST(LoadYaml, ARepeatedKeyIsRefusedWithItsLineAtAnyDepth) {
  EXPECT_EQ(YamlProblem("a:\n- b: 1\n  b: 2"), "line 3: b: is set twice");
  EXPECT_EQ(YamlProblem("a: {b: 1}\nc: {b: 2}"), "");
}

TEST(LoadYaml, AliasesWorkUnlessTheyMakeTheDocumentHugeOrEndless) {
  EXPECT_EQ(yaml::Load("a: &x word\nb: *x").value().Find("b")->text, "word");
  std::string bomb = absl::StrCat("k0: &k0 ", std::string(1000, 'x'), "\n");
  for (int level = 1; level < 30; ++level) {
    absl::StrAppend(&bomb, "k", level, ": &k", level, " [*k", level - 1, ", *k", level - 1, "]\n");
  }
  EXPECT_THAT(YamlProblem(bomb), testing::HasSubstr("too large"));
  EXPECT_THAT(YamlProblem("a: &x {b: *x}"), testing::HasSubstr("no anchor that ends before it"));
}

TEST(LoadYaml, ASecondDocumentIsRefusedUnlessItIsEmpty) {
  EXPECT_EQ(YamlProblem("a: 1\n---\nb: 2"), "line 3: write one YAML document");
  EXPECT_EQ(yaml::Load("---\na: 1\n---\n").value().Find("a")->text, "1");
  EXPECT_TRUE(yaml::Load("# nothing").value().is_null());
}

TEST(LoadYaml, AFileThatIsCutOffInsideQuotesIsRefused) {
  EXPECT_THAT(YamlProblem("a: 1\nb: \"half"), testing::StartsWith("line 2: it is not valid YAML"));
}

TEST(LoadYaml, ALongFileWithoutAliasesHasNoLimit) {
  std::string text;
  for (int key = 0; key < 60'000; ++key) absl::StrAppend(&text, key, ": 1\n");
  EXPECT_EQ(yaml::Load(text).value().children.size(), 60'000);
}

TEST(ToFlowYaml, ItKeepsTheSpellingOfScalarsAndWhetherTheyAreQuoted) {
  const yaml::Node node = yaml::Load("a:\n- 010\n- '1'\n- x,y\nb:\nc: {}").value();
  EXPECT_EQ(ToFlowYaml(node), R"({a: [010, "1", "x,y"], b: ~, c: {}})");
}

TEST(ToYaml, StringsThatLookLikeOtherTypesAreQuotedAndScriptsStayReadable) {
  EXPECT_EQ(ToYaml({{"a", "1"}, {"b", "no"}, {"c", 1}, {"d", "word"}, {"e", "ls\npwd\n"}}),
            "a: \"1\"\nb: \"no\"\nc: 1\nd: word\ne: |\n  ls\n  pwd\n");
}

}  // namespace
}  // namespace slipway
