#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace slipway {

// The token in a file, less the white space around it.
absl::StatusOr<std::string> ReadToken(const std::string& path);

// The same, but a missing file is made, with mode 0600 and a random token. Processes that race to
// make it all get the same token.
absl::StatusOr<std::string> ReadOrCreateToken(const std::string& path);

}  // namespace slipway
