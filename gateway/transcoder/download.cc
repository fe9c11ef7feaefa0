#include "gateway/transcoder/download.h"

#include "gateway/transcoder/responses.h"
#include "google/api/httpbody.pb.h"

namespace slipway::gateway {
namespace {

void Pass(const std::shared_ptr<Exchange>& exchange, const std::shared_ptr<OpenCall>& call,
          bool begun) {
  call->Read([exchange, call, begun](const Reply& reply) {
    google::api::HttpBody piece;
    const absl::Status status = reply.message ? Unpack(reply, piece) : reply.status;
    if (!status.ok()) {
      call->Cancel();
      return begun ? exchange->Abort() : exchange->Respond(StatusResponse(status));
    }
    if (!begun) {
      Response head = MakeResponse(200, piece.content_type());
      head.headers.emplace_back("Content-Disposition", "attachment");
      exchange->Begin(std::move(head));
    }
    if (!reply.message) return exchange->End();
    exchange->Write(std::move(*piece.mutable_data()),
                    [exchange, call] { Pass(exchange, call, /*begun=*/true); });
  });
}

}  // namespace

bool IsDownload(const google::protobuf::MethodDescriptor& rpc) {
  return rpc.server_streaming() && rpc.output_type() == google::api::HttpBody::descriptor();
}

void RelayDownload(const std::shared_ptr<Exchange>& exchange, Services& services, Call call) {
  Pass(exchange, StreamFor(*exchange, services, std::move(call)), /*begun=*/false);
}

}  // namespace slipway::gateway
