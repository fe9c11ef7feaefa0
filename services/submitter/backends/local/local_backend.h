#pragma once

#include <memory>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/local/options.h"

namespace slipway::submitter::local {

// Runs each replica as processes of this machine, under a supervisor that outlives the server.
std::unique_ptr<Backend> CreateBackend(const BackendSettings& settings, const Options& options);

}  // namespace slipway::submitter::local
