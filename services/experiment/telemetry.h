#pragma once

#include "services/experiment/store/store.h"

namespace prometheus {
class Registry;
}

namespace slipway::experiment {

// Has every commit of `store` counted in `registry`, and every change of phase logged. Counters and
// log lines are this replica's share; the experiments by phase are those of all.
void AddTelemetry(Store& store, prometheus::Registry& registry);

// Returns the callbacks that set it.
ElectionCallbacks AddLeaderGauge(prometheus::Registry& registry);

}  // namespace slipway::experiment
