#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace slipway {

// The names in a directory, in no order. None if it cannot be read.
std::vector<std::string> ListDirectory(const std::string& path);

// Removes a directory, if it exists, with all that it holds. Links are not followed.
absl::Status RemoveDirectory(const std::string& path);

}  // namespace slipway
