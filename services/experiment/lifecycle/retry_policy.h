#pragma once

#include <string>

#include "absl/time/time.h"
#include "services/experiment/model/record.pb.h"

namespace slipway::experiment {

// The admin's part of the retry rules.
struct RetryLimits {
  int max_preemptions = 20;
  int max_time_limits = 20;
};

struct NextStep {
  enum class Kind { kSucceed, kFail, kCancel, kRetry };

  Kind kind;
  // Before a retry.
  absl::Duration delay;
  // For people: why there is, or is not, another attempt. May be empty.
  std::string remark;
};

// What follows the last attempt of `record`, which has ended.
NextStep AfterAttempt(const Record& record, const RetryLimits& limits);

}  // namespace slipway::experiment
