#pragma once

#include <memory>

#include "services/experiment/api/experiments.h"
#include "services/experiment/sweeps/sweep_controller.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

std::shared_ptr<grpc::Service> MakeSweepService(const Authenticator& authenticator, Store& store,
                                                Experiments& experiments,
                                                SweepController& controller);

}  // namespace slipway::experiment
