#pragma once

#include <memory>

#include "absl/status/status.h"
#include "gateway/http/types.h"
#include "gateway/rpc/services.h"
#include "gateway/transcoder/fields.h"

namespace slipway::gateway {

// Answers `exchange` with the responses of a streaming RPC: as Server-Sent Events if it accepts
// them, else one JSON object a line. It reads the next response only once the last is sent.
absl::Status RelayStream(const std::shared_ptr<Exchange>& exchange, Services& services,
                         const google::protobuf::MethodDescriptor& rpc,
                         google::protobuf::Message& request, CallOptions options);

}  // namespace slipway::gateway
