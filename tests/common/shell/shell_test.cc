#include <gmock/gmock.h>

#include <random>

#include "common/shell/outline.h"
#include "common/shell/programs.h"

namespace slipway::shell {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<absl::string_view> Producers(absl::string_view script) {
  return Outline::Read(script).value().producers;
}

std::vector<absl::string_view> Chains(absl::string_view script) {
  return Outline::Read(script).value().unchecked;
}

TEST(Outline, FindsEveryStageButTheLast) {
  EXPECT_THAT(Producers("A=1 a 2>&1 | b 'x' |& c # d | e"), ElementsAre("A=1 a 2>&1", "b 'x'"));
  EXPECT_THAT(Producers("a \\\n  -x |\n  b"), ElementsAre("a \\\n  -x"));
  EXPECT_THAT(Producers("if ! a | b; then x=\"$(c | d)`e | f`\"; fi"), ElementsAre("a", "c", "e"));
  EXPECT_THAT(Producers("for i in 1 2; do a | b; done <f | c"),
              ElementsAre("a", "for i in 1 2; do a | b; done <f"));
  EXPECT_THAT(Producers("f() { a | b; }; function g { c <(d | e); }"), ElementsAre("a", "d"));
}

TEST(Outline, FindsNoProducerInOtherBarsOrInTheBackground) {
  for (const char* script : {
           R"(a 'b | c' "d | e" f\|g $'h\' | i' ${j:-k|l} $((1 | 2)) || m >| n)",
           "a | b &",
           "case $a in b | c) d ;; (e|f) ;; esac",
           "[[ $a =~ ^(b|c)$ || -n d ]]; ((e |= 1)); f=(1 '|'); ls @(g|h)",
           "cat <<-'A' <<B\n\tc | d\n\tA\ne | 'f\nB\n",
       }) {
    EXPECT_THAT(Producers(script), IsEmpty()) << script;
  }
}

TEST(Outline, AChainIsUncheckedOnlyIfNothingLooksAtItsResult) {
  EXPECT_THAT(Chains("cd a && [ -f b ] && c | d && e; f"), ElementsAre("cd a", "c | d"));
  EXPECT_THAT(Chains("f() { a && b; c && d; }"), ElementsAre("a"));
  for (const char* script : {"a && b || c", "[ -f a ] && b", "! a && b", "if a && b; then c; fi",
                             "{ a && b; } || c", "f() { a && b; }", "x=$(a && b)"}) {
    EXPECT_THAT(Chains(script), IsEmpty()) << script;
  }
}

TEST(Outline, KnowsOneCommandFromAScript) {
  EXPECT_TRUE(Outline::Read("\n A=1 python a.py \"$B\" >log # c\n")->is_one_command);
  for (const char* script : {"a; b", "a &", "(a)", "a $(b)", "! a", "A=1; a"}) {
    EXPECT_FALSE(Outline::Read(script)->is_one_command) << script;
  }
}

TEST(Outline, GivesUpOnWhatItCannotRead) {
  for (const char* script : {"a 'b", "a |", "if a; then b", "a )", "$((a) | b)", "coproc a"}) {
    EXPECT_EQ(Outline::Read(script), std::nullopt) << script;
  }
  for (const char* opening : {"(", "$(", "${", "\"$(", "a=(", "f() ", "`"}) {
    std::string deep;
    while (deep.size() < 100'001) deep += opening;
    EXPECT_EQ(Outline::Read(deep), std::nullopt) << opening;
  }
}

TEST(Outline, EndsOnAnyTextAndPointsOnlyIntoIt) {
  constexpr absl::string_view kPieces[] = {"a",   " ",     "\n", "|",     "&",    ";",    "(",
                                           ")",   "{ ",    "}",  "'",     "\"",   "`",    "\\",
                                           "$",   "#",     "<<", ">",     "[[ ",  " ]]",  "=",
                                           "if ", "then ", "fi", "case ", " in ", "esac", "for "};
  int with_producers = 0;
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    std::minstd_rand random(seed);
    std::string script = "a|a";
    for (size_t count = random() % 10; count > 0; --count) {
      script += std::string(kPieces[random() % std::size(kPieces)]);
    }
    for (const absl::string_view part : Outline::Read(script).value_or(Outline()).producers) {
      ASSERT_TRUE(part.begin() >= script.data() && part.end() < script.data() + script.size())
          << script;
      ++with_producers;
    }
  }
  EXPECT_GT(with_producers, 1000);
}

TEST(Programs, PythonIsKnownByItsScriptOrModule) {
  EXPECT_EQ(ProgramName({"/usr/bin/python3", "-u", "/venv/bin/torchrun", "a.py"}), "torchrun");
  EXPECT_EQ(ProgramName({"python", "-m", "torch.distributed.run"}), "torch.distributed.run");
  EXPECT_EQ(ProgramName({"python3", "-c", "make"}), "python3");
  EXPECT_EQ(ProgramName({"/bin/bash", "run.sh"}), "bash");
}

}  // namespace
}  // namespace slipway::shell
