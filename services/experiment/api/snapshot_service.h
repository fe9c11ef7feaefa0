#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/experiment/store/archives.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

std::shared_ptr<grpc::Service> MakeSnapshotService(const Authenticator& authenticator,
                                                   ArchiveStore& store);

}  // namespace slipway::experiment
