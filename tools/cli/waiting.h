#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tools/cli/session.h"

namespace slipway::cli {

// Waits for each experiment in turn, with live progress, and prints how it ended. kSuccess means
// that all have succeeded.
absl::StatusOr<ExitCode> WaitForAll(const std::vector<v1::Experiment>& experiments,
                                    absl::Duration timeout, Session& session,
                                    client::Client& client);

}  // namespace slipway::cli
