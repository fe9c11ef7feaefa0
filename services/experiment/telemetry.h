#pragma once

#include "absl/status/status.h"
#include "services/experiment/store/store.h"

namespace prometheus {
class Registry;
}

namespace slipway::experiment {

// Has every commit to `store` counted in `registry`, and every change of phase logged.
absl::Status AddTelemetry(Store& store, prometheus::Registry& registry);

}  // namespace slipway::experiment
