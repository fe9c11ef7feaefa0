#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "common/rpc/direct_calls.h"
#include "services/submitter/core/submitter.h"

namespace grpc {
class Service;
}

namespace slipway::submitter {

// SubmitterService, which only translates. Both arguments must outlive it.
std::shared_ptr<grpc::Service> MakeService(const Authenticator& authenticator,
                                           Submitter& submitter);

// Offers the check of an attempt, which every create asks for.
void OfferDirectCalls(Submitter& submitter, DirectCalls& calls);

}  // namespace slipway::submitter
