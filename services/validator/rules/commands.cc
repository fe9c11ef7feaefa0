#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "common/base/wording.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

constexpr char kArgsWithCmd[] =
    "follows a command or the image's entrypoint, but not a cmd; write the arguments into cmd";

void CheckArgument(const std::string& text, const std::string& path, Report& report) {
  if (absl::StrContains(text, '\0')) {
    report.Refuse(path, "holds a NUL character, which no program can be given; remove it");
  }
  if (text.size() > kMaxArgumentBytes) {
    report.Refuse(path, OverLimit(text.size(), "bytes", kMaxArgumentBytes));
  }
}

using Arguments = google::protobuf::RepeatedPtrField<std::string>;

void CheckArguments(const Arguments& argv, const std::string& path, Report& report) {
  if (argv.size() > kMaxArguments) {
    report.Refuse(path, OverLimit(argv.size(), "arguments", kMaxArguments));
    return;
  }
  for (int i = 0; i < argv.size(); ++i) CheckArgument(argv[i], Path(path, i), report);
}

void CheckArgv(const Arguments& argv, const std::string& path, Report& report) {
  CheckArguments(argv, path, report);
  if (argv[0].empty()) report.Refuse(Path(path, 0), "is empty; write the program to run");
  if (argv.size() == 1 && absl::StrContains(argv[0], ' ')) {
    report.Warn(Path(path, 0),
                "is run as one program's name, spaces included; list the arguments apart, or use "
                "cmd");
  }
}

// Unless it is told to keep lines, YAML joins "a \" and "--lr" into "a \ --lr".
bool HasFoldedContinuation(absl::string_view cmd) {
  for (size_t at = cmd.find('\\'); at != cmd.npos; at = cmd.find('\\', at + 2)) {
    absl::string_view rest = cmd.substr(at + 1);
    if (!absl::ConsumePrefix(&rest, " -")) continue;
    absl::ConsumePrefix(&rest, "-");
    if (!rest.empty() && absl::ascii_isalpha(rest.front())) return true;
  }
  return false;
}

// Checks the command of `meta` or of a task, and returns whether its author gave one.
template <typename Owner>
bool CheckCommand(const Owner& owner, const std::string& path, Report& report) {
  const std::string cmd_path = Path(path, "cmd");
  const std::string command_path = Path(path, "command");
  if (!owner.cmd().empty()) {
    CheckArgument(owner.cmd(), cmd_path, report);
    if (absl::StripAsciiWhitespace(owner.cmd()).empty()) {
      report.Refuse(cmd_path, "is only white space; write the command to run");
    }
    if (HasFoldedContinuation(owner.cmd())) {
      report.Warn(cmd_path,
                  "has a backslash and a space before an option, as when YAML joins lines, so the "
                  "program gets the space too; write \"cmd: |\" and put the lines below it");
    }
  }
  if (!owner.command().empty()) {
    CheckArgv(owner.command(), command_path, report);
    if (!owner.cmd().empty()) {
      report.Refuse(command_path, "is given together with cmd; keep one");
    }
  }
  CheckArguments(owner.args(), Path(path, "args"), report);
  if (!owner.args().empty() && !owner.cmd().empty()) {
    report.Refuse(Path(path, "args"), kArgsWithCmd);
  }
  return !owner.cmd().empty() || !owner.command().empty() || report.IsUnread(cmd_path) ||
         report.IsUnread(command_path);
}

}  // namespace

void CheckCommands(const v1::ExperimentSpec& spec, Report& report) {
  const bool is_shared = CheckCommand(spec.meta(), "meta", report);
  const bool has_image = spec.has_environment() || report.IsUnread("environment.image");
  std::vector<std::string> lacking;
  bool any_has_one = false;
  for (const auto& [role, task] : spec.spec()) {
    const std::string path = Path("spec", role);
    if (CheckCommand(task, path, report)) {
      any_has_one = true;
    } else if (!task.args().empty() && !spec.meta().cmd().empty()) {
      report.Refuse(Path(path, "args"), kArgsWithCmd);
    } else if (is_shared || (task.has_replicas() && task.replicas() == 0)) {
      continue;
    } else if (!has_image && task.image().empty()) {
      lacking.push_back(Path(path, "cmd"));
    } else if (task.args().empty() && spec.meta().args().empty()) {
      report.Warn(path, "has no cmd, command or args, so what its image starts by itself runs");
    }
  }
  if (!lacking.empty() && !any_has_one) lacking = {"meta.cmd"};
  for (const std::string& path : lacking) {
    report.Refuse(path, "is missing; give cmd or command in meta, or in every task");
  }
}

}  // namespace slipway::validator
