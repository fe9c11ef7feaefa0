#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter {

// Starts a supervisor, as protocol.h describes. The first of `arguments` is the program's path.
absl::StatusOr<pid_t> SpawnSupervisor(const std::vector<std::string>& arguments,
                                      const Instructions& instructions, int journal);

}  // namespace slipway::submitter
