#include "gateway/transcoder/stream_relay.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "gateway/json/printer.h"
#include "gateway/rpc/call_headers.h"
#include "gateway/rpc/calls.h"
#include "gateway/transcoder/responses.h"
#include "gateway/transcoder/stream_cursor.h"

namespace slipway::gateway {
namespace {

namespace pb = google::protobuf;

// Lives as long as it waits for a reply, or for the client to read.
class Relay : public std::enable_shared_from_this<Relay> {
 public:
  Relay(std::shared_ptr<Exchange> exchange, const pb::MethodDescriptor& rpc)
      : exchange_(std::move(exchange)),
        rpc_(rpc),
        cursor_(rpc),
        as_events_(absl::StrContains(absl::AsciiStrToLower(exchange_->request().Header("accept")),
                                     kEventStream)) {}

  absl::Status Start(Services& services, pb::Message& request, CallOptions options) {
    const std::string last_id(exchange_->request().Header("last-event-id"));
    if (!last_id.empty()) RETURN_IF_ERROR(cursor_.Resume(last_id, request));
    call_ = StreamFor(*exchange_, services, MakeCall(rpc_, request, std::move(options)));
    Read();
    return absl::OkStatus();
  }

 private:
  void Read() {
    call_->Read([self = shared_from_this()](const Reply& reply) { self->Forward(reply); });
  }

  void Forward(const Reply& reply) {
    if (!reply.message) return Finish(reply.status, reply.metadata);
    pb::Arena arena;
    pb::Message& response = *NewMessage(*rpc_.output_type(), &arena);
    if (const absl::Status status = Unpack(reply, response); !status.ok()) {
      call_->Cancel();
      return Finish(status, reply.metadata);
    }
    std::string piece;
    if (as_events_) {
      const std::string id = cursor_.Advance(response);
      piece = id.empty() ? "data: " : absl::StrCat("id: ", id, "\ndata: ");
    }
    piece += "{\"result\":";
    AppendJson(response, Unpopulated::kWrite, piece);
    piece += as_events_ ? "}\n\n" : "}\n";
    BeginOnce(200, reply.metadata);
    exchange_->Write(std::move(piece), [self = shared_from_this()] { self->Read(); });
  }

  void Finish(const absl::Status& status, const Fields& metadata) {
    const bool as_event = as_events_ && (begun_ || status.ok());
    std::string piece;
    if (!status.ok()) {
      piece = as_event ? "event: error\ndata: {\"error\":" : "{\"error\":";
      AppendJson(status, piece);
      piece += as_event ? "}\n\n" : "}\n";
    } else if (as_event) {
      // A browser would otherwise take the end for a break, and reconnect for ever.
      piece = "event: end\ndata: {}\n\n";
    }
    BeginOnce(HttpStatusOf(status.code()), metadata);
    exchange_->Write(std::move(piece), nullptr);
    exchange_->End();
  }

  void BeginOnce(int status, const Fields& metadata) {
    if (std::exchange(begun_, true)) return;
    Response head = MakeResponse(status, as_events_ && status == 200 ? kEventStream : kJson);
    head.headers.emplace_back("X-Accel-Buffering", "no");  // nginx would hold lines back.
    AddMetadataHeaders(metadata, head);
    exchange_->Begin(std::move(head));
  }

  const std::shared_ptr<Exchange> exchange_;
  const pb::MethodDescriptor& rpc_;
  StreamCursor cursor_;
  const bool as_events_;
  std::shared_ptr<OpenCall> call_;
  bool begun_ = false;
};

}  // namespace

absl::Status RelayStream(const std::shared_ptr<Exchange>& exchange, Services& services,
                         const pb::MethodDescriptor& rpc, pb::Message& request,
                         CallOptions options) {
  return std::make_shared<Relay>(exchange, rpc)->Start(services, request, std::move(options));
}

}  // namespace slipway::gateway
