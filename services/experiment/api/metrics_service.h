#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/experiment/api/experiments.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// slipway.v1.MetricsService.
std::shared_ptr<grpc::Service> MakeMetricsService(const Authenticator& authenticator,
                                                  Experiments& experiments, TargetCurves& curves);

}  // namespace slipway::experiment
