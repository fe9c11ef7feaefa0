#pragma once

#include <grpcpp/support/server_callback.h>

#include <functional>
#include <memory>
#include <utility>

#include "common/event/event_loop.h"
#include "common/rpc/status.h"
#include "services/submitter/base/source.h"

namespace slipway::submitter {

// Serves a stream from a Source, one message in flight at a time. All its work is done on a loop,
// which must outlive the call.
template <typename Message>
class PullReactor : public grpc::ServerWriteReactor<Message> {
 public:
  using Open = std::function<absl::StatusOr<std::unique_ptr<Source<Message>>>(Wake)>;

  // `open` runs on the loop. The reactor lives until gRPC is done with it.
  static PullReactor* Start(EventLoop& loop, Open open) {
    const std::shared_ptr<PullReactor> reactor(new PullReactor(loop));
    reactor->self_ = reactor;
    loop.Post([reactor, open = std::move(open)] {
      auto source = open([raw = reactor.get()] { raw->Then([] {}); });
      if (!source.ok()) return reactor->End(source.status());
      reactor->source_ = *std::move(source);
      reactor->Pump();
    });
    return reactor.get();
  }

  void OnWriteDone(bool ok) override {
    Then([this, ok] {
      writing_ = false;
      cancelled_ |= !ok;
    });
  }

  void OnCancel() override {
    Then([this] { cancelled_ = true; });
  }

  void OnDone() override { self_.reset(); }

 private:
  explicit PullReactor(EventLoop& loop) : loop_(loop) {}

  void Then(std::function<void()> change) {
    loop_.Post([self = self_, change = std::move(change)] {
      change();
      self->Pump();
    });
  }

  void Pump() {
    if (source_ == nullptr || writing_) return;
    if (cancelled_) return End(absl::CancelledError("the caller has left"));
    message_ = Message();  // Clear would keep the memory of the largest.
    const absl::StatusOr<Pulled> pulled = source_->Pull(message_);
    if (!pulled.ok() || *pulled == Pulled::kEnd) return End(pulled.status());
    if (*pulled == Pulled::kNothingYet) return;
    writing_ = true;
    this->StartWrite(&message_);
  }

  void End(const absl::Status& status) {
    source_.reset();
    this->Finish(ToGrpc(status));
  }

  EventLoop& loop_;
  // Reset only after Finish, when neither gRPC nor the source can call any more.
  std::shared_ptr<PullReactor> self_;
  std::unique_ptr<Source<Message>> source_;
  Message message_;
  bool writing_ = false;
  bool cancelled_ = false;
};

}  // namespace slipway::submitter
