#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "gateway/http/browser_guard.h"
#include "gateway/http/types.h"
#include "gateway/rpc/call_headers.h"
#include "gateway/rpc/services.h"

namespace google::protobuf {
class ServiceDescriptor;
}

namespace slipway::gateway {

// All that the gateway serves, behind `guard`: the annotated RPCs of `api`, their OpenAPI document,
// Submarine's routes and the health checks. `services` must outlast it.
absl::StatusOr<std::unique_ptr<Site>> CreateSite(
    const std::vector<const google::protobuf::ServiceDescriptor*>& api, Services& services,
    CallPolicy policy, BrowserGuard guard);

}  // namespace slipway::gateway
