#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "services/experiment/model/record.pb.h"

// A stored record holds its last attempt, and counts of the earlier ones, so that a change costs
// the same however many there have been.
namespace slipway::experiment {

// Removes all attempts but the last from `record`, and returns them, oldest first.
std::vector<v1::Attempt> TakeEarlierAttempts(Record& record);

// How many of all its attempts, taken out or not, have a reason that `counts`.
int CountAttempts(const Record& record, absl::FunctionRef<bool(v1::Reason)> counts);

// When the last attempt began to wait. A group that was requeued has not stopped waiting.
absl::Time QueueingSince(const Record& record);

}  // namespace slipway::experiment
