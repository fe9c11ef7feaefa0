#pragma once

#include <string>

#include "absl/status/status.h"
#include "tools/cli/session.h"

namespace slipway::cli {

// Has a job run in `chosen_directory`, else in `usual_directory`, with this process's environment,
// as far as the server may know them.
absl::Status SetLaunchContext(const std::string& usual_directory,
                              const std::string& chosen_directory,
                              const client::ServerChoice& server, v1::LaunchContext& context);

}  // namespace slipway::cli
