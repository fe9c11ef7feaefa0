#include "client/retry_policy.h"

#include <algorithm>
#include <cmath>

namespace slipway::client {
namespace {

constexpr absl::Duration kFirstDelay = absl::Milliseconds(50);
constexpr absl::Duration kLongestDelay = absl::Seconds(2);

}  // namespace

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status);
}

absl::Duration RetryDelay(int failures, double jitter) {
  return std::min(kFirstDelay * std::exp2(failures - 1), kLongestDelay) * (0.5 + jitter / 2);
}

}  // namespace slipway::client
