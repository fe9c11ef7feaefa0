#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/shell/outline.h"
#include "common/shell/programs.h"
#include "common/spec/frameworks/group.h"
#include "services/validator/rules/rules.h"

namespace slipway::validator {
namespace {

using CommandWords = std::vector<absl::string_view>;

bool NamesRankLauncher(absl::string_view word) {
  return shell::KindOf(shell::BaseName(word)) == shell::ProgramKind::kRankLauncher;
}

// False also where it cannot be told, as for a shell script in a file.
bool RunsPlainPython(const Role& role) {
  std::vector<CommandWords> commands = {{role.command.begin(), role.command.end()}};
  if (!role.cmd.empty())
    commands = shell::Outline::Read(role.cmd).value_or(shell::Outline()).commands;
  bool runs_python = false;
  for (const CommandWords& words : commands) {
    if (std::ranges::count(words, "install") > 0) continue;
    if (std::ranges::any_of(words, NamesRankLauncher)) return false;
    runs_python |= std::ranges::any_of(words, shell::IsPython) ||
                   (!words.empty() && absl::EndsWith(words.front(), ".py"));
  }
  return runs_python;
}

}  // namespace

// Slipway cannot start the processes itself: a script that does so too would then run each rank
// several times.
void WarnOfMissingLauncher(const v1::ExperimentSpec& spec, Report& report) {
  const absl::StatusOr<Group> group = Group::FromSpec(spec);
  if (!group.ok()) return;
  for (const Role& role : group->roles) {
    if (role.processes_per_replica == 1 || !RunsPlainPython(role)) continue;
    const bool is_explicit = spec.spec().at(role.name).has_nproc_per_node();
    report.Warn(
        Path(Path("spec", role.name), is_explicit ? "nprocPerNode" : "resources"),
        absl::StrCat("means ", role.processes_per_replica, " processes in each replica and ",
                     group->CountProcesses(),
                     " ranks in all, but plain python starts one. "
                     "Lightning starts the rest itself; another script waits for them for ever, or "
                     "trains alone. Start it with torchrun, or set nprocPerNode: 1"));
  }
}

}  // namespace slipway::validator
