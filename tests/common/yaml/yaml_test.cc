#include "common/yaml/yaml.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"

namespace slipway {
namespace {

std::string YamlProblem(const std::string& text) {
  return std::string(LoadYaml(text).status().message());
}

TEST(LoadYaml, ARepeatedKeyIsRefusedWithItsLineAtAnyDepth) {
  EXPECT_EQ(YamlProblem("a:\n- b: 1\n  b: 2"), "line 3: b: is set twice");
  EXPECT_EQ(YamlProblem("a: {b: 1}\nc: {b: 2}"), "");
}

TEST(LoadYaml, AliasesWorkUnlessTheyMakeTheDocumentHugeOrEndless) {
  EXPECT_EQ(LoadYaml("a: &x word\nb: *x").value()["b"].Scalar(), "word");
  std::string bomb = absl::StrCat("k0: &k0 ", std::string(1000, 'x'), "\n");
  for (int level = 1; level < 30; ++level) {
    absl::StrAppend(&bomb, "k", level, ": &k", level, " [*k", level - 1, ", *k", level - 1, "]\n");
  }
  EXPECT_THAT(YamlProblem(bomb), testing::HasSubstr("too large"));
  EXPECT_THAT(YamlProblem("a: &x {b: *x}"), testing::HasSubstr("too deep"));
}

TEST(LoadYaml, ASecondDocumentIsRefusedUnlessItIsEmpty) {
  EXPECT_EQ(YamlProblem("a: 1\n---\nb: 2"), "line 3: write one YAML document");
  EXPECT_EQ(LoadYaml("---\na: 1\n---\n").value()["a"].Scalar(), "1");
  EXPECT_TRUE(LoadYaml("# nothing").value().IsNull());
}

TEST(ToYaml, StringsThatLookLikeOtherTypesAreQuotedAndScriptsStayReadable) {
  EXPECT_EQ(ToYaml({{"a", "1"}, {"b", "no"}, {"c", 1}, {"d", "word"}, {"e", "ls\npwd\n"}}),
            "a: \"1\"\nb: \"no\"\nc: 1\nd: word\ne: |\n  ls\n  pwd\n");
}

}  // namespace
}  // namespace slipway
