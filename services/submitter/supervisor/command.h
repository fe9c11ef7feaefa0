#pragma once

#include <sys/types.h>

#include <array>

#include "absl/status/statusor.h"
#include "services/submitter/supervisor/memory_cgroup.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter {

// Starts a replica's command as a child with a process group of its own, no input, and both outputs
// on `output`. One that cannot be executed says so there and exits 127 or 126, as under a shell.
// `cgroup` may be null. The caller must have one thread.
absl::StatusOr<pid_t> StartCommand(const Instructions& instructions, const MemoryCgroup* cgroup,
                                   int output);

// The same for an exec, with these three as its standard input, output and error.
absl::StatusOr<pid_t> StartExecCommand(const Instructions& instructions, const MemoryCgroup* cgroup,
                                       std::array<int, 3> streams);

// Turns this process into the command, in the same way.
[[noreturn]] void EnterCommand(const Instructions& instructions);

}  // namespace slipway::submitter
