#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/experiment/api/log_head.h"
#include "services/experiment/store/events.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// slipway.internal.v1.EventLogService. A tail holds a thread: there is one for each watcher,
// however many subscribers that has. Closing `head` ends the tails.
std::shared_ptr<grpc::Service> MakeEventLogService(const Authenticator& authenticator,
                                                   EventStore& store, LogHead& head);

}  // namespace slipway::experiment
