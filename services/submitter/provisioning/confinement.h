#pragma once

#include "services/submitter/backend/backend.h"
#include "services/submitter/provisioning/areas.h"

// What a tenant's job may reach.
namespace slipway::submitter::provisioning {

// Gives `job` its confinement if it needs one, and says what that makes of its working directory.
// It touches no file.
Findings Confine(const TargetConfig& config, const Layout& layout, Job& job);

// Refuses a volume of the spec that is one of the target's storages, with all users' files in it.
Violations CheckOwnVolumes(const TargetConfig& config, const Job& job);

// Why `job` cannot be confined on this machine. Empty if it can, or need not.
Violations CheckSandbox(const Job& job);

}  // namespace slipway::submitter::provisioning
