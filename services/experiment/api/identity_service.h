#pragma once

#include <memory>

#include "common/server/host.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// slipway.v1.IdentityService.
std::shared_ptr<grpc::Service> MakeIdentityService(const Host& host);

}  // namespace slipway::experiment
