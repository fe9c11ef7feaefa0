#pragma once

#include "absl/status/status.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/quota_state.h"
#include "services/experiment/scheduler/policy/namespace_limits.h"

// What a namespace's limits mean for its experiments, as pure functions. They are run inside a
// transaction that no other write can overlap, so `usage` is exact.
namespace slipway::experiment {

// For a record that has just begun, with its `change`: lets it start, queues it, or refuses it with
// RESOURCE_EXHAUSTED and a google.rpc.QuotaFailure.
absl::Status ApplyLimits(const Limits& limits, const QuotaUsage& usage, Record& record,
                         Change& change);

// Whether one more experiment may start.
bool HasFreeSlot(const Limits& limits, const QuotaUsage& usage);

}  // namespace slipway::experiment
