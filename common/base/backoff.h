#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/time/time.h"

namespace slipway {

// Waits that double with each failure in a row, from `first` up to `longest`.
struct BackoffPolicy {
  absl::Duration first;
  absl::Duration longest;
  // The largest share of a wait that is taken off at random, so that callers who failed together
  // do not all come back together.
  double jitter = 0;

  // The wait after so many failures, from 1, before any jitter.
  absl::Duration Delay(int failures) const {
    constexpr int kMaxDoublings = 60;
    return std::min(first * std::exp2(std::min(failures - 1, kMaxDoublings)), longest);
  }
};

// Counts one caller's failures. Not thread-safe.
class Backoff {
 public:
  explicit Backoff(const BackoffPolicy& policy) : policy_(policy) {}

  // Notes a failure, and returns the wait before the next try.
  absl::Duration Next() {
    thread_local std::minstd_rand generator(std::random_device{}());
    const double taken_off = policy_.jitter * std::uniform_real_distribution()(generator);
    const absl::Duration delay = policy_.Delay(failures_ + 1);
    if (delay < policy_.longest) ++failures_;
    return delay * (1 - taken_off);
  }

  void Reset() { failures_ = 0; }

 private:
  BackoffPolicy policy_;
  int failures_ = 0;
};

}  // namespace slipway
