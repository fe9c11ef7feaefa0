#pragma once

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"
#include "services/experiment/store/queues.h"
#include "slipway/v1/usage_service.pb.h"

namespace slipway::experiment {

// What UsageService does, with no transport. Thread-safe.
class UsageReports {
 public:
  explicit UsageReports(QueueStore& store) : store_(store) {}

  absl::StatusOr<v1::Usage> Get(const Caller& caller, const v1::GetUsageRequest& request);

 private:
  QueueStore& store_;
};

}  // namespace slipway::experiment
