#pragma once

#include "absl/status/status.h"
#include "gateway/http/router.h"
#include "gateway/rpc/services.h"

namespace slipway::gateway::console {

// The console's page at /, and the files that it loads. They hold no data, and need no token.
absl::Status AddRoutes(Router& router, Services& services);

}  // namespace slipway::gateway::console
