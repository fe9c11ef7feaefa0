#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tools/cli/session.h"

namespace slipway::cli {

// Prints a sweep as it stands, with all of its trials.
absl::Status PrintSweep(const v1::Sweep& sweep, Session& session, client::Client& client);

// Shows a sweep's trials until it has ended, and then prints it. kSuccess means that it has
// succeeded.
absl::StatusOr<ExitCode> ShowSweep(const std::string& id, absl::Duration timeout, Session& session,
                                   client::Client& client);

}  // namespace slipway::cli
