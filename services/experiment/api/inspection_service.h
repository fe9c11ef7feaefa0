#pragma once

#include <memory>

#include "services/experiment/api/experiments.h"

namespace grpc {
class Service;
}

namespace prometheus {
class Registry;
}

namespace slipway::experiment {

std::shared_ptr<grpc::Service> MakeInspectionService(const Authenticator& authenticator,
                                                     Experiments& experiments,
                                                     const TargetLinks& targets,
                                                     prometheus::Registry& metrics);

}  // namespace slipway::experiment
