#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/submitter/provisioning/snapshots.h"
#include "services/submitter/provisioning/target_config.h"

namespace grpc {
class Service;
}

namespace slipway::submitter::provisioning {

// slipway.internal.v1.TargetSourceService.
std::shared_ptr<grpc::Service> MakeTargetSource(const Authenticator& authenticator,
                                                std::shared_ptr<const TargetConfig> config);

// slipway.internal.v1.OutputSourceService.
std::shared_ptr<grpc::Service> MakeOutputSource(const Authenticator& authenticator,
                                                std::shared_ptr<const TargetConfig> config);

std::shared_ptr<grpc::Service> MakeSnapshotSink(const Authenticator& authenticator,
                                                std::shared_ptr<Snapshots> snapshots);

}  // namespace slipway::submitter::provisioning
