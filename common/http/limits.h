#pragma once

#include "absl/time/time.h"

namespace slipway::http {

// What clients may cost the server.
struct Limits {
  int max_body_bytes = 4 << 20;
  // Past either of these two, the clients that have kept the server waiting longest are dropped.
  int max_connections = 8192;
  int max_buffered_bytes = 128 << 20;
  // From the first byte of a request to its last.
  absl::Duration request_timeout = absl::Seconds(30);
  // For a client that sends no request, or reads nothing of a response.
  absl::Duration idle_timeout = absl::Minutes(2);
};

}  // namespace slipway::http
