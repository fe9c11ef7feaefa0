#pragma once

#include <string>

namespace slipway::experiment {

// Thread-safe.
std::string NewExperimentId();

}  // namespace slipway::experiment
