#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway {

// The value of a Kubernetes quantity ("2", "500m", "1.5Gi", "1e3") in thousandths, rounded up.
// Negative quantities and those past 8Pi are errors. An error's message continues a sentence whose
// subject is the text: `has no such unit; write 2G or 2Gi`.
absl::StatusOr<int64_t> ParseQuantityMillis(absl::string_view text);

// The same in whole units, such as bytes, rounded up.
absl::StatusOr<int64_t> ParseQuantity(absl::string_view text);

// The shortest quantity that is exactly so many bytes: "512Mi", "2G", "1000001".
std::string FormatBytes(int64_t bytes);

// For people: "1.5Gi" or "310Mi", to about three digits.
std::string FormatRoundedBytes(int64_t bytes);

}  // namespace slipway
