#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/submitter/logs/log_store.h"

namespace grpc {
class Service;
}

namespace slipway::submitter {

// slipway.internal.v1.MetricsSourceService, over the curves that lie beside `logs`.
std::shared_ptr<grpc::Service> MakeMetricsSource(const Authenticator& authenticator,
                                                 const LogStore& logs);

}  // namespace slipway::submitter
