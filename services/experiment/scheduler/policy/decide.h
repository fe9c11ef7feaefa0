#pragma once

#include "services/experiment/scheduler/policy/decision.h"
#include "services/experiment/scheduler/policy/snapshot.h"

namespace slipway::experiment {

// The policy, which docs/guides/queue.md describes: a pure function. It admits only so many jobs
// at once, so decide again once a decision has been carried out.
Decision Decide(const Snapshot& snapshot, absl::Time now);

}  // namespace slipway::experiment
