#include "gateway/rpc/calls.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"

namespace slipway::gateway {

Call MakeCall(const google::protobuf::MethodDescriptor& method,
              const google::protobuf::Message& request, CallOptions options) {
  const std::string& service = method.service()->full_name();
  return {.service = service,
          .path = absl::StrCat("/", service, "/", method.name()),
          .request = request.SerializeAsString(),
          .options = std::move(options)};
}

void CallFor(Exchange& exchange, Services& services, Call call, OnReply on_reply) {
  const std::shared_ptr<OpenCall> open = services.Unary(std::move(call));
  open->Read(std::move(on_reply));
  exchange.OnGone([open] { open->Cancel(); });
}

std::shared_ptr<OpenCall> StreamFor(Exchange& exchange, Services& services, Call call) {
  std::shared_ptr<OpenCall> open = services.Stream(std::move(call));
  exchange.OnGone([open] { open->Cancel(); });
  return open;
}

absl::Status Unpack(const Reply& reply, google::protobuf::Message& message) {
  RETURN_IF_ERROR(reply.status);
  if (reply.message && message.ParseFromString(*reply.message)) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("the service sent no valid ", message.GetTypeName()));
}

}  // namespace slipway::gateway
