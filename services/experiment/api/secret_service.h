#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/experiment/secrets/vault.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// slipway.v1.SecretService.
std::shared_ptr<grpc::Service> MakeSecretService(const Authenticator& authenticator,
                                                 const Vault& vault);

}  // namespace slipway::experiment
