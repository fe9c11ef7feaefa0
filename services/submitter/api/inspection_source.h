#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/submitter/core/submitter.h"

namespace grpc {
class Service;
}

namespace slipway::submitter {

std::shared_ptr<grpc::Service> MakeInspectionSource(const Authenticator& authenticator,
                                                    Submitter& submitter);

}  // namespace slipway::submitter
