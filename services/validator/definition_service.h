#pragma once

#include <memory>

#include "common/auth/authenticator.h"

namespace grpc {
class Service;
}

namespace slipway::validator {

// slipway.internal.v1.DefinitionSourceService.
std::shared_ptr<grpc::Service> MakeDefinitionService(const Authenticator& authenticator);

}  // namespace slipway::validator
