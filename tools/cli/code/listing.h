#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway::cli {

// The files and links under an absolute `directory` that git would not ignore, sorted, and relative
// to it. It need not be in a repository, and those inside it are entered.
absl::StatusOr<std::vector<std::string>> ListCode(const std::string& directory);

}  // namespace slipway::cli
