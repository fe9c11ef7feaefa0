#pragma once

#include "absl/status/status.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/quota_state.h"
#include "services/experiment/scheduler/policy/namespace_limits.h"

namespace slipway::experiment {

// Accepts a record that has just begun, with its `change`, or refuses it with RESOURCE_EXHAUSTED
// and a google.rpc.QuotaFailure. It runs in a transaction that no other write can overlap, so
// `usage` is exact.
absl::Status ApplyLimits(const Limits& limits, const QuotaUsage& usage, Record& record,
                         Change& change);

}  // namespace slipway::experiment
