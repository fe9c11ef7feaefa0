#pragma once

#include <memory>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/slurm/options.h"

namespace slipway::submitter::slurm {

// Runs each attempt as one job of Slurm, under the server's own account. The nodes must see the
// data directory at the same path.
std::unique_ptr<Backend> CreateBackend(const BackendSettings& settings, const Options& options);

}  // namespace slipway::submitter::slurm
