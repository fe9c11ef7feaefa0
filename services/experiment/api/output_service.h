#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/experiment/api/experiments.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// slipway.v1.OutputService. The files are read through the submitters of `targets`.
std::shared_ptr<grpc::Service> MakeOutputService(const Authenticator& authenticator,
                                                 Experiments& experiments,
                                                 const TargetLinks& targets);

}  // namespace slipway::experiment
