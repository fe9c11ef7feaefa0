#pragma once

#include "absl/status/status.h"
#include "gateway/http/router.h"
#include "gateway/rpc/call_headers.h"
#include "gateway/rpc/services.h"
#include "gateway/transcoder/binding.h"

namespace slipway::gateway {

// Serves an RPC on its HTTP route, as clients of grpc-gateway expect. `services` and `policy` must
// outlast the router.
absl::Status AddTranscodedRoute(Router& router, const Binding& binding, Services& services,
                                const CallPolicy& policy);

}  // namespace slipway::gateway
