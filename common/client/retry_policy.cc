#include "common/client/retry_policy.h"

#include <string>

#include "absl/strings/cord.h"
#include "google/rpc/error_details.pb.h"

namespace slipway::client {

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status);
}

std::optional<absl::Duration> OverloadDelay(const absl::Status& status) {
  const auto payload = status.GetPayload("type.googleapis.com/google.rpc.RetryInfo");
  google::rpc::RetryInfo hint;
  if (!absl::IsResourceExhausted(status) ||
      status.GetPayload("type.googleapis.com/google.rpc.QuotaFailure") || !payload ||
      !hint.ParseFromString(std::string(*payload))) {
    return std::nullopt;
  }
  return absl::Seconds(hint.retry_delay().seconds()) +
         absl::Nanoseconds(hint.retry_delay().nanos());
}

}  // namespace slipway::client
