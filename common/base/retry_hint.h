#pragma once

namespace slipway {

// How long a caller that got RESOURCE_EXHAUSTED is told to wait, by gRPC and by HTTP.
inline constexpr int kRetryAfterSeconds = 1;

}  // namespace slipway
