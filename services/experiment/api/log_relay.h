#pragma once

#include <grpcpp/support/client_callback.h>
#include <grpcpp/support/server_callback.h>

#include <memory>
#include <string>

#include "common/rpc/status.h"
#include "common/rpc/trace.h"
#include "services/experiment/targets/submitters.h"
#include "slipway/internal/v1/submitter_service.grpc.pb.h"

namespace slipway::experiment {

// Passes a submitter's log stream on to a caller, one message at a time, so that a slow caller
// slows the submitter and costs no memory here. It deletes itself.
class LogRelay : public grpc::ServerWriteReactor<v1::StreamLogsResponse> {
 public:
  explicit LogRelay(const grpc::Status& refusal) { Finish(refusal); }

  LogRelay(const grpc::CallbackServerContext& caller,
           Peer<internal::v1::SubmitterService>& submitter, std::string target,
           v1::StreamLogsRequest request)
      : target_(std::move(target)),
        request_(std::move(request)),
        context_(grpc::ClientContext::FromCallbackServerContext(caller)) {
    submitter.link().Authorize(*context_, Trace::Current());
    submitter->async()->ReadLogs(context_.get(), &request_, &source_);
    source_.AddHold();  // Reads start from the caller's side too. Dropped when none will.
    source_.StartRead(&message_);
    source_.StartCall();
  }

  void OnWriteDone(bool ok) override {
    message_ = v1::StreamLogsResponse();  // Reading would keep the memory of the largest.
    if (ok) return source_.StartRead(&message_);
    context_->TryCancel();
    source_.RemoveHold();
  }

  void OnCancel() override {
    if (context_ != nullptr) context_->TryCancel();
  }

  void OnDone() override { delete this; }

 private:
  class Source : public grpc::ClientReadReactor<v1::StreamLogsResponse> {
   public:
    explicit Source(LogRelay& relay) : relay_(relay) {}

    void OnReadDone(bool ok) override { ok ? relay_.StartWrite(&relay_.message_) : RemoveHold(); }

    void OnDone(const grpc::Status& status) override {
      relay_.Finish(ToGrpc(ExplainAbsence(FromGrpc(status), relay_.target_, "these logs")));
    }

   private:
    LogRelay& relay_;
  };

  const std::string target_;
  const v1::StreamLogsRequest request_;
  const std::unique_ptr<grpc::ClientContext> context_;
  v1::StreamLogsResponse message_;
  Source source_{*this};
};

}  // namespace slipway::experiment
