#include "services/experiment/templates/shell_command.h"

#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <random>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace slipway::experiment {
namespace {

using testing::HasSubstr;

// "@" in `command` is a placeholder.
absl::StatusOr<std::string> Filled(const std::string& command, const std::string& value) {
  std::vector<Piece> pieces;
  for (const absl::string_view text : absl::StrSplit(command, '@')) {
    pieces.push_back({std::string(text)});
    pieces.push_back({value, "x"});
  }
  pieces.pop_back();
  return FillCommand(pieces);
}

// What the real shell prints, errors included.
std::string Output(const std::string& shell, std::string script) {
  std::array<int, 2> ends{};
  EXPECT_EQ(pipe(ends.data()), 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  // Should a value ever act as a redirection, it writes nothing of importance.
  posix_spawn_file_actions_addchdir_np(&actions, testing::TempDir().c_str());
  std::string name = "sh";
  std::string option = "-c";
  std::string path = "PATH=/usr/bin:/bin";
  std::string known = "K=known";
  const std::array<char*, 4> argv = {name.data(), option.data(), script.data(), nullptr};
  const std::array<char*, 3> environment = {path.data(), known.data(), nullptr};
  pid_t child = 0;
  EXPECT_EQ(posix_spawn(&child, shell.c_str(), &actions, nullptr, argv.data(), environment.data()),
            0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    output.append(buffer.data(), size);
  }
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return output;
}

struct Setting {
  const char* command;
  // Its output, with "@" for the value.
  const char* output;
};

// `p` prints each of its arguments between brackets.
constexpr char kPrelude[] = "p() { printf '[%s]' \"$1\" \"$#\"; }\n";
constexpr Setting kSettings[] = {
    {"p @", "[@][1]"},
    {"p --name=@,@@", "[--name=@,@@][1]"},
    {"p '@'", "[@][1]"},
    {R"(p "@")", "[@][1]"},
    {R"(p "it's @"' "@"')", R"([it's @ "@"][1])"},
    {R"(p \'@\")", R"(['@"][1])"},
    {R"(p "\"@\\"@)", R"(["@\@][1])"},
    {R"(p \@"\@"'\@')", R"([@\@\@][1])"},
    {R"(p $@"$@"'$@')", "[$@$@$@][1]"},
    {R"(p $K@"$K@${K}@")", "[known@known@known@][1]"},
    {"p a#@ # it's @\np \\\n @", "[a#@][1][@][1]"},
    {"p @>&1", "[@][1]"},
    {"v=@; p \"$v\"", "[@][1]"},
    {R"x(p "$(p @)" )x", "[[@][1]][1]"},
    {R"x(p "$(p "$(p '@')")@")x", "[[[@][1]][1]@][1]"},
    {R"x(p "$( (case a in a) p @;; (b) :;; esac); p "@")@")x", "[[@][1][@][1]@][1]"},
    {"p \"$(p @ # it's )\n)\"@", "[[@][1]@][1]"},
    {R"(p "`p @`@")", "[[@][1]@][1]"},
    {R"(p "`p \"@\"`")", "[[@][1]][1]"},
    {R"(v=`p "\`p '@'\`"`; p "$v")", "[[[@][1]][1]][1]"},
    {R"(p ${U:-@}"${U:-@}""${U:-"@"}"${U:-'@'})", "[@@@@][1]"},
    {R"(v=@tail; p "${v#@}")", "[tail][1]"},
    {R"(p $((1 << 2))@)", "[4@][1]"},
    {"cat <<EOF\n@\n'@' \"@\" $K ${U:-@}\nEOF\np @", "@\n'@' \"@\" known @\n[@][1]"},
    {"cat <<'EOF' | cat\n@\n$K `x` \\@ $@\\\nEOF\np @", "@\n$K `x` \\@ $@\\\n[@][1]"},
    {"cat <<-\\EOF; cat <<\"END\"\n\t@\n\tEOF\nit's\nEND\np @", "@\nit's\n[@][1]"},
};

std::vector<std::string> Values() {
  std::vector<std::string> values = {"", "2", "plain-0.5", "EOF", "\nEOF\np ran", "a  b", "*", "~"};
  const std::vector<std::string> parts = {
      "'",  "\"", "\\", "`",  "$",  "$(p ran)", "`p ran`", "${K}", "$K",    "\n",    " ",
      "\t", ";",  "&",  "#",  "(",  ")",        "{",       "}",    "{{x}}", "*",     "?",
      "!",  "a",  "=",  "\r", "%s", "\x01",     "\x7f",    "Ёж",   "学習",  "\u0081"};
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  for (int i = 0; i < 40; ++i) {
    std::string& value = values.emplace_back();
    for (size_t left = 1 + random() % 8; left > 0; --left) value += parts[random() % parts.size()];
  }
  return values;
}

class RealShell : public testing::TestWithParam<const char*> {};

TEST_P(RealShell, AValueStaysLiteralTextOfOneWordWhereverItStands) {
  for (const std::string& value : Values()) {
    for (const Setting& setting : kSettings) {
      const std::string script = Filled(setting.command, value).value();
      ASSERT_EQ(Output(GetParam(), kPrelude + script),
                absl::StrReplaceAll(setting.output, {{"@", value}}))
          << "value: " << absl::CEscape(value) << "\nscript: " << script;
    }
  }
}

TEST_P(RealShell, AValueIsNeverAKeywordOrAnAssignment) {
  for (const char* value : {"if", "A=1"}) {
    EXPECT_THAT(Output(GetParam(), Filled("@ true", value).value()), HasSubstr("not found"));
  }
}

INSTANTIATE_TEST_SUITE_P(, RealShell, testing::Values("/bin/sh", "/bin/bash"));

TEST(FillCommand, KeepsASimpleCommandEasyToRead) {
  EXPECT_EQ(Filled("train --lr=@", "0.1").value(), "train --lr=0.1");
  EXPECT_EQ(Filled("train --note @ ${HOME}", "a b").value(), "train --note 'a b' ${HOME}");
}

TEST(FillCommand, ArithmeticTakesOnlyIntegers) {
  EXPECT_EQ(Output("/bin/sh", Filled("echo $((2 * (@ + 1)))", "-4").value()), "-6\n");
  EXPECT_THAT(std::string(Filled("echo $((@))", "a[$(id)]").status().message()),
              HasSubstr("must be an integer"));
}

TEST(FillCommand, RefusesWhatItCannotKeepLiteral) {
  EXPECT_FALSE(Filled("cat <<@\nx\n", "a").ok());
  EXPECT_FALSE(Filled("cat <<'a b'\n@\na b\n", "a").ok());
  EXPECT_FALSE(Filled(std::string(1, '\0') + "@", "a").ok());
  std::string deep;
  for (int i = 0; i < 10'000; ++i) deep += "$(a ";
  EXPECT_THAT(std::string(Filled(deep + "@", "a").status().message()), HasSubstr("nests"));
}

TEST(FillCommand, SurvivesAnyText) {
  const std::string alphabet = "@@'\"\\`$(){}<<-#\n E";
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  for (int i = 0; i < 20'000; ++i) {
    std::string command;
    for (size_t left = random() % 14; left > 0; --left) {
      command += alphabet[random() % alphabet.size()];
    }
    ASSERT_EQ(Filled(command, "a'b").value_or("").find('\0'), std::string::npos) << command;
  }
}

}  // namespace
}  // namespace slipway::experiment
