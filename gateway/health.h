#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gateway/http/router.h"
#include "gateway/rpc/services.h"

namespace slipway::gateway {

// /healthz, which answers while the gateway runs, and /readyz, which asks the server of each of
// `service_names`. Neither needs a token.
absl::Status AddHealthRoutes(Router& router, Services& services,
                             const std::vector<std::string>& service_names);

}  // namespace slipway::gateway
