#pragma once

#include <grpcpp/client_context.h>

#include <algorithm>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/rpc/direct_calls.h"
#include "common/rpc/link.h"
#include "common/rpc/status.h"
#include "common/rpc/trace.h"

namespace slipway {

// Makes one unary call in the service's own name, and waits for it. Within a handler, it has that
// call's request id, and at most its time.
template <typename Service, typename Request, typename Response>
absl::StatusOr<Response> Call(Peer<Service>& peer,
                              grpc::Status (Service::Stub::*method)(grpc::ClientContext*,
                                                                    const Request&, Response*),
                              const Request& request, absl::Duration timeout) {
  grpc::ClientContext context;
  const Trace& trace = Trace::Current();
  peer.link().Authorize(context, trace);
  context.set_deadline(absl::ToChronoTime(std::min(absl::Now() + timeout, trace.deadline)));
  Response response;
  RETURN_IF_ERROR(FromGrpc((peer.operator->()->*method)(&context, request, &response)));
  return response;
}

// As Call, but on this thread if the service is in this process and offers that. `timeout` then
// does not hold, so this is for requests whose handler cannot hang.
template <typename Service, typename Request, typename Response>
absl::StatusOr<Response> CallDirectly(Peer<Service>& peer,
                                      grpc::Status (Service::Stub::*method)(grpc::ClientContext*,
                                                                            const Request&,
                                                                            Response*),
                                      const Request& request, absl::Duration timeout) {
  const DirectCalls* calls = peer.link().direct_calls;
  const auto* handler = calls == nullptr ? nullptr : calls->Find<Request, Response>();
  return handler == nullptr ? Call(peer, method, request, timeout) : (*handler)(request);
}

}  // namespace slipway
