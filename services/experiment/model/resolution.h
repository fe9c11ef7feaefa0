#pragma once

#include "slipway/v1/experiment.pb.h"

namespace slipway::experiment {

// Gives `spec` the environment's image and variables, wherever it has none of its own.
void ApplyEnvironment(const v1::ResolvedEnvironment& environment, v1::ExperimentSpec& spec);

}  // namespace slipway::experiment
