#pragma once

#include <chrono>

#include "absl/time/clock.h"

namespace slipway {

// The source of time for an event loop. Tests derive one that they move by hand. Thread-safe.
class Clock {
 public:
  static const Clock& System() {
    static const Clock kSystem;
    return kSystem;
  }

  virtual ~Clock() = default;

  // The wall clock, which stored deadlines are written in.
  virtual absl::Time Now() const { return absl::Now(); }

  // The time since some fixed moment. Setting the wall clock does not move it.
  virtual absl::Duration Monotonic() const {
    return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
  }
};

}  // namespace slipway
