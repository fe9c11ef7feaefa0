#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gateway/http/types.h"

namespace slipway::gateway {

// Nothing if an escape is malformed, or the result is not UTF-8.
std::optional<std::string> PercentDecode(absl::string_view text);

// Decodes "a=1&b=x+y". A key with no "=" has an empty value.
absl::StatusOr<Fields> ParseQuery(absl::string_view query);

}  // namespace slipway::gateway
