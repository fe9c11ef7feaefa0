#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "gateway/http/types.h"
#include "gateway/rpc/services.h"
#include "gateway/transcoder/fields.h"

namespace slipway::gateway {

inline constexpr char kJson[] = "application/json";
inline constexpr char kEventStream[] = "text/event-stream";

// With a google.rpc.Status as its body.
Response StatusResponse(const Refusal& refusal);
Response StatusResponse(const absl::Status& status);

// The answer to a unary call.
Response ReplyResponse(const google::protobuf::Descriptor& type, const Reply& reply);

}  // namespace slipway::gateway
