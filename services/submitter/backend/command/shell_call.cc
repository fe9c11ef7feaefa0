#include "services/submitter/backend/command/shell_call.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/text.h"
#include "common/shell/outline.h"
#include "common/shell/programs.h"
#include "services/submitter/backend/command/accelerate.h"
#include "services/submitter/backend/command/notes.h"

namespace slipway::submitter {
namespace {

using Words = std::vector<absl::string_view>;

// $0, which the shell's own error messages begin with.
constexpr char kScriptName[] = "cmd";
// Linux's limit on an argument.
constexpr size_t kMaxPieceBytes = 131'071;
constexpr size_t kMaxQuotedBytes = 200;

// These lines become one, so that the script's first line is line 1. `command` keeps a shell that
// lacks an option or trap from exiting.
//
// No failures are: an end by SIGPIPE (141), one by SIGTERM (143) that `wait` tells of, a `wait`
// that a trap cuts short, one whose status bash has lost to such a trap (-1), and one for another
// shell's child (127).
//
// The script calls the functions through variables, so that a function of its own still works in a
// shell that it is exported to.
constexpr char kPreamble[] =
    R"sh(__slipway_notes=$1 __slipway_jobs= __slipway_note=__slipway_note __slipway_wait=__slipway_wait;
__slipway_note() {
case $1:$2 in 141:* | '143:"wait'* | *__slipway_*) return 0 ;; esac;
[ ! -s "$__slipway_notes" ] || return 0;
set -- "$1" "$(printf %s "$2" | tr '\n' ' ' 2>/dev/null || :)";
printf '@NOTE@\n' "${2:-a command}" "$1" 2>/dev/null >>"$__slipway_notes" || :;
};
__slipway_wait() {
while [ "$__slipway_jobs" ]; do
set -- "${__slipway_jobs%% *}";
wait "$1" 2>/dev/null || {
__slipway_code=$?;
if kill -0 "$1" 2>/dev/null; then return $__slipway_code; fi;
case $__slipway_code in -1 | 127 | 143) ;; *) __slipway_note $__slipway_code 'a command in the background' ;; esac;
};
__slipway_jobs=${__slipway_jobs#* };
done;
wait;
};
command set -o pipefail 2>/dev/null;
command trap '__slipway_note $? "${BASH_COMMAND:+\"$BASH_COMMAND\"}"' ERR 2>/dev/null;
)sh";

bool HasErrorTrap(absl::string_view script) {
  return absl::StrContains(script, "trap") && absl::StrContains(script, "ERR");
}

// Text to insert into a script, by offset. What is added first comes first.
class Insertions {
 public:
  explicit Insertions(absl::string_view script) : script_(script) {}

  void Before(absl::string_view part, absl::string_view text) { Add(part.data(), text); }
  void After(absl::string_view part, absl::string_view text) { Add(part.end(), text); }

  std::string Apply() const {
    std::string result;
    size_t copied = 0;
    for (const auto& [offset, text] : texts_) {
      absl::StrAppend(&result, script_.substr(copied, offset - copied), text);
      copied = offset;
    }
    return absl::StrCat(result, script_.substr(copied));
  }

 private:
  void Add(const char* place, absl::string_view text) {
    absl::StrAppend(&texts_[place - script_.data()], text);
  }

  absl::string_view script_;
  std::map<size_t, std::string> texts_;
};

void ExcuseSigpipe(const shell::Outline& outline, bool has_error_trap, Insertions& insertions) {
  // The user's ERR trap is to run once, for the pipeline.
  const std::string traps =
      absl::StrCat(has_error_trap ? "trap - ERR; " : "", "trap '[ $? != 141 ] || exit 0' EXIT; ");
  for (const absl::string_view producer : outline.producers) {
    // These tell of the shell that runs the pipeline, which a subshell cannot.
    if (absl::StartsWith(producer, "jobs") || absl::StrContains(producer, "PIPESTATUS")) continue;
    // `&& :` keeps the `$?` that is handed on from counting as a failure.
    insertions.Before(producer, absl::StrContains(producer, "$?")
                                    ? absl::StrCat("{ __slipway_code=$?; ", traps,
                                                   "(exit $__slipway_code) && :; ( ")
                                    : absl::StrCat("{ ", traps, "( "));
    insertions.After(producer, " ); }");
  }
}

// The ERR trap does not see a failure before `&&`.
void NoteUncheckedFailures(const shell::Outline& outline, Insertions& insertions) {
  for (const absl::string_view part : outline.unchecked) {
    const std::string text = absl::StrReplaceAll(Abridge(part, kMaxQuotedBytes), {{"\n", " "}});
    insertions.Before(part, "{ ");
    insertions.After(part, absl::StrCat(" || (set -- $?; ${__slipway_note-:} $1 ",
                                        shell::Quote("\"" + text + "\""), "; exit $1); }"));
  }
}

// Nor does it see one in the background, and a plain `wait` succeeds whatever it collects.
void NoteBackgroundFailures(const shell::Outline& outline, Insertions& insertions) {
  bool waits_for_all = false;
  for (const Words& words : outline.commands) {
    if (words != Words{"wait"}) continue;
    insertions.Before(words.front(), "${__slipway_wait-} ");
    waits_for_all = true;
  }
  if (!waits_for_all) return;
  for (const absl::string_view ampersand : outline.ampersands) {
    insertions.After(ampersand, R"( __slipway_jobs="${__slipway_jobs-}$! ";)");
  }
}

std::string Rewrite(const Group& group, const Role& role, const shell::Outline& outline) {
  Insertions insertions(role.cmd);
  for (const Words& words : outline.commands) {
    if (const std::optional<AccelerateFlags> flags = FlagsForAccelerate(group, role, words)) {
      insertions.After(words[flags->position - 1], " " + flags->text);
    }
  }
  // In this order, from the outside in, where they begin at the same place.
  if (!absl::StrContains(role.cmd, "PIPESTATUS")) NoteUncheckedFailures(outline, insertions);
  ExcuseSigpipe(outline, HasErrorTrap(role.cmd), insertions);
  NoteBackgroundFailures(outline, insertions);
  return insertions.Apply();
}

// Whether the preamble would do nothing for the script. Without it, bash becomes the program.
bool NeedsNoPreamble(const shell::Outline& outline, bool has_accelerate_function) {
  if (!outline.is_one_command || outline.commands.front().empty()) return false;
  const absl::string_view first = outline.commands.front().front();
  if (first == "source" || first == "." || first == "eval") return false;
  return !has_accelerate_function || shell::IsPython(first) ||
         shell::KindOf(shell::BaseName(first)) == shell::ProgramKind::kRankLauncher;
}

// Lets the ERR trap see into functions and subshells, unless that would run one of the user's own
// more often.
absl::string_view InheritErrorTrap(absl::string_view script) {
  return HasErrorTrap(script) ? "" : "command set -E 2>/dev/null; ";
}

std::vector<std::string> ArgumentsForCommand(const Group& group, const Role& role) {
  const std::optional<AccelerateFlags> flags =
      FlagsForAccelerate(group, role, Words(role.command.begin(), role.command.end()));
  if (!flags) return {};
  std::string script = "exec";
  const auto rest = role.command.begin() + static_cast<ptrdiff_t>(flags->position);
  for (auto word = role.command.begin(); word != rest; ++word) {
    absl::StrAppend(&script, " ", shell::Quote(*word));
  }
  std::vector<std::string> arguments = {"-c", absl::StrCat(script, " ", flags->text, R"( "$@")"),
                                        kScriptName};
  arguments.insert(arguments.end(), rest, role.command.end());
  return arguments;
}

}  // namespace

std::vector<std::string> ShellArguments(const Group& group, const Role& role,
                                        const std::string& notes_path) {
  if (role.cmd.empty()) return ArgumentsForCommand(group, role);
  const std::optional<shell::Outline> outline = shell::Outline::Read(role.cmd);
  const std::string script = outline ? Rewrite(group, role, *outline) : role.cmd;
  const std::string accelerate = ExportAccelerateFunction(group, role);
  if (outline && NeedsNoPreamble(*outline, !accelerate.empty()) &&
      script.size() <= kMaxPieceBytes) {
    return {"-c", script, kScriptName};
  }

  const std::string note =
      absl::StrCat(kNotePrefix, WentOnNote(absl::StrCat("%.", kMaxQuotedBytes + 2, "s"), "%s"));
  std::string driver = absl::StrCat(absl::StrReplaceAll(kPreamble, {{"\n", " "}, {"@NOTE@", note}}),
                                    InheritErrorTrap(role.cmd), accelerate, R"(eval "set --; )");
  std::vector<std::string> arguments = {"-c", "", kScriptName, notes_path};
  for (size_t offset = 0; offset < script.size(); offset += kMaxPieceBytes) {
    arguments.push_back(script.substr(offset, kMaxPieceBytes));
    absl::StrAppend(&driver, "${", offset / kMaxPieceBytes + 2, "}");
  }
  arguments[1] = driver + "\"";
  return arguments;
}

}  // namespace slipway::submitter
