#pragma once

#include <grpcpp/support/status.h>

#include "absl/status/status.h"

namespace slipway {

// Payloads travel as the details of a google.rpc.Status. The message is made safe to send: valid
// UTF-8, and short enough for gRPC's metadata. It applies WithRetryHint.
grpc::Status ToGrpc(const absl::Status& status);

// Gives RESOURCE_EXHAUSTED a google.rpc.RetryInfo, unless it has one.
absl::Status WithRetryHint(absl::Status status);

absl::Status FromGrpc(const grpc::Status& status);

}  // namespace slipway
