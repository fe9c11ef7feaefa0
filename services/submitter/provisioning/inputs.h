#pragma once

#include "services/submitter/backend/backend.h"
#include "services/submitter/provisioning/target_config.h"

namespace slipway::submitter::provisioning {

// Gives a job the job directories of its dependencies, to read, and the variables that name them.
// It must have its confinement by then.
void AttachInputs(const TargetConfig& config, Job& job, Findings& findings);

}  // namespace slipway::submitter::provisioning
