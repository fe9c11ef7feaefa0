#pragma once

#include <memory>
#include <vector>

#include "services/experiment/api/queues.h"
#include "services/experiment/targets/targets.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// slipway.v1.QueueService, TargetService and UsageService.
std::vector<std::shared_ptr<grpc::Service>> MakeQueueServices(const Authenticator& authenticator,
                                                              Queues& queues, Targets& targets,
                                                              QueueStore& store);

}  // namespace slipway::experiment
