#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/shell/programs.h"
#include "services/submitter/supervisor/processes.h"

// Finds the user's programs among a replica's processes. The launcher of a pod
// (kubernetes/render/launcher_stop.cc) follows the same rules in shell.
namespace slipway::submitter {

std::string NameOf(const Process& process);
// As shell::KindOf, to which a sandbox would be a program.
shell::ProgramKind KindOf(const std::string& name);

// Whether its input is a pipe other than its parent's, so that it may end once the writer has.
bool ReadsPipe(const Process& process);

// The children of `parent` whose output is the input of `reader`.
std::vector<Process> WritersTo(const Process& reader, pid_t parent);

// The children of `parent` that do the work, as opposed to helping with it. Those that read the
// output of their parent or of a sibling are helpers. So are those in the background, if there is
// one in the foreground. But where that leaves only what feeds a pipeline, as in `cat a | b`, the
// first stage that is more than that does the work.
std::vector<Process> MainChildrenOf(pid_t parent);

// The process that users know as their program: the last in the line of shells and launchers that
// begins at `command`, and goes on while each has one main child.
std::optional<Process> FindProgram(pid_t command);

}  // namespace slipway::submitter
