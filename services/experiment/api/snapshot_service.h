#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/experiment/store/store.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

std::shared_ptr<grpc::Service> MakeSnapshotService(const Authenticator& authenticator,
                                                   Store& store);

}  // namespace slipway::experiment
