#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace slipway {

// How long something is kept: "90s", "12h", "30d", or "forever", which is InfiniteDuration. Zero
// is refused, since some tools mean "forever" by it and others "at once". `flag` is for the error.
absl::StatusOr<absl::Duration> ParseRetention(absl::string_view flag, absl::string_view text);

// How often to look for what has been kept for longer than `retention`.
absl::Duration SweepInterval(absl::Duration retention);

}  // namespace slipway
