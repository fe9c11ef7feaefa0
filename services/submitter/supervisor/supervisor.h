#pragma once

#include "absl/status/status.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter {

// Runs one replica to its end, keeping its log and its journal, and returns once none of its
// processes is left. An error means that nothing was started.
absl::Status Supervise(const Instructions& instructions);

}  // namespace slipway::submitter
