#pragma once

#include <grpcpp/client_context.h>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/rpc/link.h"
#include "common/rpc/status.h"

namespace slipway {

// Makes one unary call in the service's own name, and waits for it.
template <typename Service, typename Request, typename Response>
absl::StatusOr<Response> Call(Peer<Service>& peer,
                              grpc::Status (Service::Stub::*method)(grpc::ClientContext*,
                                                                    const Request&, Response*),
                              const Request& request, absl::Duration timeout) {
  grpc::ClientContext context;
  peer.link().Authorize(context);
  context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  Response response;
  RETURN_IF_ERROR(FromGrpc((peer.operator->()->*method)(&context, request, &response)));
  return response;
}

}  // namespace slipway
