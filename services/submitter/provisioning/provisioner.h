#pragma once

#include <memory>

#include "services/submitter/backend/backend.h"
#include "services/submitter/provisioning/snapshots.h"
#include "services/submitter/provisioning/target_config.h"

namespace slipway::submitter::provisioning {

// `backend`, with each job given what the config holds for it before it is launched. Slow steps
// run on other threads, so a storage that hangs delays only the jobs that use storage.
// It opens `snapshots` when it starts.
std::unique_ptr<Backend> Provision(std::unique_ptr<Backend> backend,
                                   std::shared_ptr<const TargetConfig> config,
                                   std::shared_ptr<Snapshots> snapshots);

}  // namespace slipway::submitter::provisioning
