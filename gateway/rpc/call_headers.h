#pragma once

#include "absl/status/statusor.h"
#include "gateway/http/types.h"
#include "gateway/rpc/services.h"

// HTTP headers to gRPC metadata and back, as grpc-gateway maps them.
namespace slipway::gateway {

struct CallPolicy {
  // What a caller with no credentials gets. The services check credentials, but one that lets in
  // anonymous callers on loopback cannot know that its gateway listens to the whole network.
  absl::Status anonymous;
};

// From Authorization, Grpc-Metadata-*, Grpc-Timeout and the request's id.
absl::StatusOr<CallOptions> CallOptionsOf(const Request& request, const CallPolicy& policy);

void AddMetadataHeaders(const Fields& metadata, Response& response);

}  // namespace slipway::gateway
