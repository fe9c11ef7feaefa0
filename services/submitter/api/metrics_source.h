#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/submitter/api/curve_reader.h"

namespace grpc {
class Service;
}

namespace slipway::submitter {

// slipway.internal.v1.MetricsSourceService, over the curves that lie beside `logs`.
std::shared_ptr<grpc::Service> MakeMetricsSource(const Authenticator& authenticator,
                                                 std::shared_ptr<CurveReader> reader);

}  // namespace slipway::submitter
