#include "services/experiment/lifecycle/retry_policy.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/backoff.h"
#include "common/base/proto_time.h"
#include "common/base/stable_hash.h"

namespace slipway::experiment {
namespace {

using Kind = NextStep::Kind;

constexpr absl::Duration kMaxDelay = absl::Minutes(5);

bool SpendsBudget(v1::Reason reason) {
  return reason == v1::REASON_EXIT_CODE || reason == v1::REASON_OOM_KILLED ||
         reason == v1::REASON_STALLED || reason == v1::REASON_CODE_UNAVAILABLE;
}

// How many attempts ended in the way that the last one did: all charged failures count as one way.
int CountLikeLast(const v1::ExperimentStatus& status) {
  const v1::Reason last = status.attempts().rbegin()->reason();
  return static_cast<int>(std::ranges::count_if(status.attempts(), [last](const v1::Attempt& one) {
    return SpendsBudget(last) ? SpendsBudget(one.reason()) : one.reason() == last;
  }));
}

// A first delay that is over the cap is the user's choice, and is kept.
absl::Duration Doubled(absl::Duration first, int count) {
  return BackoffPolicy{first, std::max(first, kMaxDelay)}.Delay(count);
}

// Two groups that gave way to each other must not come back at the same moment.
absl::Duration Spread(absl::Duration delay, const v1::Experiment& experiment) {
  const std::string key = absl::StrCat(experiment.id(), experiment.status().attempts_size());
  return delay * (500 + StableHash(key) % 500) / 1000;
}

}  // namespace

NextStep AfterAttempt(const v1::Experiment& experiment, const RetryLimits& limits) {
  const v1::RunPolicy& policy = experiment.spec().run_policy();
  const v1::Reason reason = experiment.status().attempts().rbegin()->reason();
  const int count = CountLikeLast(experiment.status());
  const absl::Duration delay = Doubled(FromProto(policy.retry_delay()), count);

  if (SpendsBudget(reason)) {
    const int limit = policy.backoff_limit();
    if (count <= limit) return {Kind::kRetry, delay, absl::StrCat("retry ", count, " of ", limit)};
    return {Kind::kFail, {}, absl::StrCat("no retries are left (backoffLimit is ", limit, ")")};
  }
  switch (reason) {
    case v1::REASON_UNSPECIFIED:
      return {Kind::kSucceed};
    case v1::REASON_CANCELLED:
      return {Kind::kCancel};
    case v1::REASON_UPDATED:
      return {Kind::kRetry};
    case v1::REASON_REQUEUED:
      return {Kind::kRetry, Spread(Doubled(absl::Seconds(4), count), experiment), "queueing again"};
    case v1::REASON_PREEMPTED:
      if (count <= limits.max_preemptions) return {Kind::kRetry, delay, "a free retry"};
      return {Kind::kFail, {}, absl::StrCat("given up after ", count, " preemptions")};
    case v1::REASON_COMMAND_NOT_FOUND:
    case v1::REASON_IMAGE_UNAVAILABLE:
    case v1::REASON_REJECTED:
      return {Kind::kFail, {}, "a retry cannot mend this"};
    default:
      return {Kind::kFail};
  }
}

}  // namespace slipway::experiment
