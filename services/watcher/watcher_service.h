#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "common/rpc/link.h"
#include "services/watcher/hub.h"

namespace grpc {
class Service;
}

namespace slipway::watcher {

// slipway.v1.StatusWatcherService, with no thread for a subscriber. Replays are read through
// `event_log`.
std::shared_ptr<grpc::Service> MakeWatcherService(const Authenticator& authenticator, Hub& hub,
                                                  Link event_log);

}  // namespace slipway::watcher
