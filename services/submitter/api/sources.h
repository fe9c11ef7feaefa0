#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/submitter/provisioning/catalog.h"
#include "services/submitter/provisioning/snapshots.h"

namespace grpc {
class Service;
}

namespace slipway::submitter::provisioning {

// slipway.v1.TargetSourceService.
std::shared_ptr<grpc::Service> MakeTargetSource(const Authenticator& authenticator,
                                                std::shared_ptr<const Catalog> catalog);

// slipway.v1.OutputSourceService.
std::shared_ptr<grpc::Service> MakeOutputSource(const Authenticator& authenticator,
                                                std::shared_ptr<const Catalog> catalog);

std::shared_ptr<grpc::Service> MakeSnapshotSink(const Authenticator& authenticator,
                                                std::shared_ptr<Snapshots> snapshots);

}  // namespace slipway::submitter::provisioning
