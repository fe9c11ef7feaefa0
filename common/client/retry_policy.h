#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/base/backoff.h"

// The one policy under which the client repeats a call that is safe to repeat.
namespace slipway::client {

// Whether the same call may do better later. A server that shuts down cancels its open calls.
bool IsTransient(const absl::Status& status);

// How long an overloaded server has asked its caller to wait. Nothing for any other error, a
// namespace's full queue included: that may last for days.
std::optional<absl::Duration> OverloadDelay(const absl::Status& status);

// Between the tries of one call.
inline constexpr BackoffPolicy kRetryBackoff = {absl::Milliseconds(50), absl::Seconds(2), 0.5};

}  // namespace slipway::client
