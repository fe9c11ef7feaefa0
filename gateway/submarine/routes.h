#pragma once

#include "absl/status/status.h"
#include "gateway/http/router.h"
#include "gateway/rpc/call_headers.h"
#include "gateway/rpc/services.h"

namespace slipway::gateway::submarine {

// Apache Submarine's API is all under this path.
inline constexpr char kPrefix[] = "/api/";

// `services` and `policy` must outlast the router.
absl::Status AddRoutes(Router& router, Services& services, const CallPolicy& policy);

}  // namespace slipway::gateway::submarine
