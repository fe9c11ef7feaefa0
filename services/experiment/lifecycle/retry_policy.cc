#include "services/experiment/lifecycle/retry_policy.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/backoff.h"
#include "common/base/proto_time.h"
#include "common/base/stable_hash.h"
#include "services/experiment/model/earlier_attempts.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

using Kind = NextStep::Kind;

constexpr absl::Duration kMaxDelay = absl::Minutes(5);

bool SpendsBudget(v1::Reason reason) {
  return reason == v1::REASON_EXIT_CODE || reason == v1::REASON_OOM_KILLED ||
         reason == v1::REASON_STALLED || reason == v1::REASON_CODE_UNAVAILABLE;
}

// How many attempts ended in the way that the last one did: all charged failures count as one way.
int CountLikeLast(const Record& record) {
  const v1::Reason last = LastAttempt(record).reason();
  const int count = CountAttempts(record, [last](v1::Reason one) {
    return SpendsBudget(last) ? SpendsBudget(one) : one == last;
  });
  return last == v1::REASON_PREEMPTED ? count - record.queue_preemptions() : count;
}

// A first delay that is over the cap is the user's choice, and is kept.
absl::Duration Doubled(absl::Duration first, int count) {
  return BackoffPolicy{first, std::max(first, kMaxDelay)}.Delay(count);
}

// Two groups that gave way to each other must not come back at the same moment.
absl::Duration Spread(absl::Duration delay, const Record& record) {
  const std::string key = absl::StrCat(record.experiment().id(), LastAttempt(record).number());
  return delay * (500 + StableHash(key) % 500) / 1000;
}

}  // namespace

NextStep AfterAttempt(const Record& record, const RetryLimits& limits) {
  const v1::RunPolicy& policy = record.experiment().spec().run_policy();
  const v1::Reason reason = LastAttempt(record).reason();
  if (!LastAttempt(record).preempted_for().empty()) return {Kind::kRetry, {}, "queueing again"};
  const int count = CountLikeLast(record);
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
    case v1::REASON_STOPPED_EARLY:
      return {Kind::kCancel};
    case v1::REASON_UPDATED:
      return {Kind::kRetry};
    case v1::REASON_REQUEUED:
      return {Kind::kRetry, Spread(Doubled(absl::Seconds(4), count), record), "queueing again"};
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
