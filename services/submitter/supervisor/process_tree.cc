#include "services/submitter/supervisor/process_tree.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"

namespace slipway::submitter::local {
namespace {

// Zero unless the descriptor is a pipe.
ino_t PipeOf(pid_t pid, int descriptor) {
  struct stat about = {};
  const bool found = stat(absl::StrCat("/proc/", pid, "/fd/", descriptor).c_str(), &about) == 0;
  return found && S_ISFIFO(about.st_mode) ? about.st_ino : 0;
}

}  // namespace

std::string NameOf(const Process& process) {
  return shell::ProgramName(CommandLineOf(process.pid));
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
  std::vector<Process> children = ChildrenOf(parent);
  std::set<ino_t> outputs = {PipeOf(parent, STDOUT_FILENO), PipeOf(parent, STDERR_FILENO)};
  for (const Process& child : children) {
    outputs.insert({PipeOf(child.pid, STDOUT_FILENO), PipeOf(child.pid, STDERR_FILENO)});
  }
  outputs.erase(0);
  std::erase_if(children, [&outputs](const Process& child) {
    return outputs.contains(PipeOf(child.pid, STDIN_FILENO));
  });
  if (!std::ranges::all_of(children, &Process::ignores_interrupts)) {
    std::erase_if(children, [](const Process& child) { return child.ignores_interrupts; });
  }
  return children;
}

std::optional<Process> FindProgram(pid_t command) {
  std::optional<Process> found = ReadProcess(command);
  while (found && shell::KindOf(NameOf(*found)) != shell::ProgramKind::kProgram) {
    const std::vector<Process> children = MainChildrenOf(found->pid);
    if (children.size() != 1 || NameOf(children.front()) == "sleep") break;
    found = children.front();
  }
  return found;
}

}  // namespace slipway::submitter::local
