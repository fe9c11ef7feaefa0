#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter {

// A file in memory. Arguments would be public, and the environment may hold secrets.
absl::StatusOr<FileDescriptor> InstructionsFile(const Instructions& instructions);

// Starts a supervisor, as protocol.h describes. The first of `arguments` is the program's path.
absl::StatusOr<pid_t> SpawnSupervisor(const std::vector<std::string>& arguments,
                                      const Instructions& instructions, int journal);

}  // namespace slipway::submitter
