#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway::cli {

// The archive of a snapshot, with these `paths` under `directory`. It holds no times or owners, so
// the same files give the same bytes. Past a limit, the error names the largest file.
absl::StatusOr<std::string> PackCode(const std::string& directory,
                                     const std::vector<std::string>& paths);

}  // namespace slipway::cli
