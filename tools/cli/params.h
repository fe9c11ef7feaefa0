#pragma once

#include <google/protobuf/map.h>

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace slipway::cli {

// Reads words of the form PARAMETER=VALUE. The value is all that follows the first "=", as typed.
absl::Status ReadParams(const std::vector<std::string>& words,
                        google::protobuf::Map<std::string, std::string>& params);

}  // namespace slipway::cli
