#pragma once

#include "absl/status/status.h"
#include "gateway/http/router.h"
#include "gateway/rpc/call_headers.h"
#include "gateway/rpc/services.h"

namespace slipway::gateway::submarine {

// The routes of templates and environments. `services` and `policy` must outlast the router.
absl::Status AddDefinitionRoutes(Router& router, Services& services, const CallPolicy& policy);

}  // namespace slipway::gateway::submarine
