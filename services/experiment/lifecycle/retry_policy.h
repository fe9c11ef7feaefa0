#pragma once

#include <string>

#include "absl/time/time.h"
#include "slipway/v1/experiment.pb.h"

namespace slipway::experiment {

// The admin's part of the retry rules.
struct RetryLimits {
  int max_preemptions = 20;
};

struct NextStep {
  enum class Kind { kSucceed, kFail, kCancel, kRetry };

  Kind kind;
  // Before a retry.
  absl::Duration delay;
  // For people: why there is, or is not, another attempt. May be empty.
  std::string remark;
};

// What follows the last attempt of `experiment`, which has ended.
NextStep AfterAttempt(const v1::Experiment& experiment, const RetryLimits& limits);

}  // namespace slipway::experiment
