#include "services/submitter/supervisor/process_tree.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "services/submitter/backend/sandbox.h"

namespace slipway::submitter {
namespace {

// Zero unless the descriptor is a pipe.
ino_t PipeOf(pid_t pid, int descriptor) {
  struct stat about = {};
  const bool found = stat(absl::StrCat("/proc/", pid, "/fd/", descriptor).c_str(), &about) == 0;
  return found && S_ISFIFO(about.st_mode) ? about.st_ino : 0;
}

std::set<ino_t> OutputsOf(pid_t pid) {
  std::set<ino_t> pipes = {PipeOf(pid, STDOUT_FILENO), PipeOf(pid, STDERR_FILENO)};
  pipes.erase(0);
  return pipes;
}

// Apptainer starts these beside a container's command, which cannot run on without its files.
bool ServesFiles(const Process& process) {
  const std::string name = NameOf(process);
  return name.starts_with("squashfuse") || name == "fuse-overlayfs" || name == "fuse2fs";
}

bool OnlyFeeds(const Process& process) {
  const std::string name = NameOf(process);
  // It has just ended, as the short commands of a loop do all the time.
  if (name.empty()) return true;
  if (shell::KindOf(name) != shell::ProgramKind::kShell) {
    return std::ranges::count(shell::kFeeders, name) > 0;
  }
  return std::ranges::all_of(ChildrenOf(process.pid), OnlyFeeds);
}

}  // namespace

std::string NameOf(const Process& process) {
  return shell::ProgramName(CommandLineOf(process.pid));
}

shell::ProgramKind KindOf(const std::string& name) {
  // Apptainer gives its process this name, and the image's after it.
  const bool is_container = name.starts_with("Apptainer runtime parent");
  return name == kSandboxProgram || is_container ? shell::ProgramKind::kWrapper
                                                 : shell::KindOf(name);
}

bool ReadsPipe(const Process& process) {
  const ino_t input = PipeOf(process.pid, STDIN_FILENO);
  return input != 0 && input != PipeOf(process.parent, STDIN_FILENO);
}

std::vector<Process> WritersTo(const Process& reader, pid_t parent) {
  const ino_t input = PipeOf(reader.pid, STDIN_FILENO);
  std::vector<Process> children = ChildrenOf(parent);
  std::erase_if(children, [input](const Process& child) {
    return PipeOf(child.pid, STDOUT_FILENO) != input && PipeOf(child.pid, STDERR_FILENO) != input;
  });
  return children;
}

std::vector<Process> MainChildrenOf(pid_t parent) {
  const std::vector<Process> children = ChildrenOf(parent);
  const std::set<ino_t> parents_outputs = OutputsOf(parent);
  std::set<ino_t> outputs;
  for (const Process& child : children) outputs.merge(OutputsOf(child.pid));
  std::vector<Process> main;
  std::vector<Process> readers;
  for (const Process& child : children) {
    const ino_t input = PipeOf(child.pid, STDIN_FILENO);
    if (!parents_outputs.contains(input))
      (outputs.contains(input) ? readers : main).push_back(child);
  }
  if (!std::ranges::all_of(main, ServesFiles)) std::erase_if(main, ServesFiles);
  if (!std::ranges::all_of(main, &Process::ignores_interrupts)) {
    std::erase_if(main, [](const Process& child) { return child.ignores_interrupts; });
  }
  if (readers.empty() || !std::ranges::all_of(main, OnlyFeeds)) return main;
  const auto fed = std::ranges::find_if_not(readers, OnlyFeeds);
  return fed == readers.end() ? main : std::vector{*fed};
}

std::optional<Process> FindProgram(pid_t command) {
  std::optional<Process> found = ReadProcess(command);
  while (found && KindOf(NameOf(*found)) != shell::ProgramKind::kProgram) {
    const std::vector<Process> children = MainChildrenOf(found->pid);
    if (children.size() != 1 || NameOf(children.front()) == "sleep") break;
    found = children.front();
  }
  return found;
}

}  // namespace slipway::submitter
