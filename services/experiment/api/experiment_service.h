#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/experiment/api/experiments.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// slipway.v1.ExperimentService. Logs are relayed from the submitters of `targets`.
std::shared_ptr<grpc::Service> MakeExperimentService(const Authenticator& authenticator,
                                                     Experiments& experiments,
                                                     const TargetLinks& targets);

}  // namespace slipway::experiment
