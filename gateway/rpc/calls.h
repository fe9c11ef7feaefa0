#pragma once

#include <memory>

#include "absl/status/status.h"
#include "gateway/http/types.h"
#include "gateway/rpc/services.h"

namespace google::protobuf {
class Message;
class MethodDescriptor;
}  // namespace google::protobuf

namespace slipway::gateway {

Call MakeCall(const google::protobuf::MethodDescriptor& method,
              const google::protobuf::Message& request, CallOptions options);

// Starts a unary call on behalf of `exchange`, which cancels it if the client leaves.
void CallFor(Exchange& exchange, Services& services, Call call, OnReply on_reply);

// The same for a stream, which the caller then reads.
std::shared_ptr<OpenCall> StreamFor(Exchange& exchange, Services& services, Call call);

// Reads the reply's message, or returns its error.
absl::Status Unpack(const Reply& reply, google::protobuf::Message& message);

}  // namespace slipway::gateway
