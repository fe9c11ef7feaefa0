#include "gateway/transcoder/transcoder.h"

#include "common/base/status_macros.h"
#include "gateway/rpc/calls.h"
#include "gateway/transcoder/download.h"
#include "gateway/transcoder/request_reader.h"
#include "gateway/transcoder/responses.h"
#include "gateway/transcoder/stream_relay.h"
#include "slipway/v1/options.pb.h"

namespace slipway::gateway {

absl::Status AddTranscodedRoute(Router& router, const Binding& binding, Services& services,
                                const CallPolicy& policy) {
  const auto handle = [binding, &services, &policy](const std::shared_ptr<Exchange>& exchange,
                                                    const Fields& variables) -> absl::Status {
    const google::protobuf::MethodDescriptor& rpc = *binding.rpc;
    const bool is_open = rpc.options().GetExtension(v1::call).role() == v1::CALLER_ROLE_ANYONE;
    ASSIGN_OR_RETURN(CallOptions options,
                     CallOptionsOf(exchange->request(), is_open ? CallPolicy{} : policy));
    const std::unique_ptr<google::protobuf::Message> request = NewMessage(*rpc.input_type());
    RETURN_IF_ERROR(ReadRequest(binding, exchange->request(), variables, *request));
    if (IsDownload(rpc)) {
      RelayDownload(exchange, services, MakeCall(rpc, *request, std::move(options)));
      return absl::OkStatus();
    }
    if (rpc.server_streaming()) {
      return RelayStream(exchange, services, rpc, *request, std::move(options));
    }
    CallFor(*exchange, services, MakeCall(rpc, *request, std::move(options)),
            [exchange, &rpc](const Reply& reply) {
              exchange->Respond(ReplyResponse(*rpc.output_type(), reply));
            });
    return absl::OkStatus();
  };
  return router.Add(binding.method, binding.path, handle);
}

}  // namespace slipway::gateway
