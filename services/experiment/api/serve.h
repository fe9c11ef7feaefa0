#pragma once

#include <grpcpp/server_context.h>

#include <utility>

#include "common/rpc/caller.h"
#include "common/rpc/status.h"

namespace slipway::experiment {

// The whole of a unary handler of a public service: `method` answers for the caller.
template <typename Logic, typename Request, typename Response>
grpc::Status Serve(const Authenticator& authenticator, Logic& logic,
                   absl::StatusOr<Response> (Logic::*method)(const Caller&, const Request&),
                   const grpc::ServerContext& context, const Request& request, Response& response) {
  const absl::StatusOr<Caller> caller = Identify(authenticator, context);
  if (!caller.ok()) return ToGrpc(caller.status());
  absl::StatusOr<Response> result = (logic.*method)(*caller, request);
  if (!result.ok()) return ToGrpc(result.status());
  response = *std::move(result);
  return grpc::Status::OK;
}

}  // namespace slipway::experiment
