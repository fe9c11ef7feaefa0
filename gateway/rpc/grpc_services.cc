#include "gateway/rpc/grpc_services.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <thread>
#include <unordered_set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/rpc/status.h"

namespace slipway::gateway {
namespace {

// A tag of the completion queue is one of these, on the heap.
using Completion = std::function<void(bool ok)>;

grpc::ByteBuffer ToBuffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

std::string TakeBytes(grpc::ByteBuffer& buffer) {
  grpc::Slice slice;
  if (!buffer.TrySingleSlice(&slice).ok()) buffer.DumpToSingleSlice(&slice).ok();
  buffer.Clear();
  return {slice.begin(), slice.end()};
}

absl::Status Stopping() { return absl::UnavailableError("the gateway is stopping; call again"); }

// Each pending operation keeps its call alive.
class GrpcCall : public OpenCall, public std::enable_shared_from_this<GrpcCall> {
 public:
  // The calls of one kind that have not ended.
  struct Roster {
    std::unordered_set<GrpcCall*> calls;
    prometheus::Gauge& size;
  };

  GrpcCall(Call call, std::shared_ptr<grpc::ChannelInterface> channel, grpc::CompletionQueue& queue,
           Roster& roster)
      : call_(std::move(call)), stub_(std::move(channel)), queue_(queue), roster_(roster) {
    for (const auto& [key, value] : call_.options.metadata) context_.AddMetadata(key, value);
    if (call_.options.timeout) {
      context_.set_deadline(absl::ToChronoTime(absl::Now() + *call_.options.timeout));
    }
    roster_.calls.insert(this);
    roster_.size.Increment();
  }

  ~GrpcCall() override { LeaveRoster(); }

  void Cancel() override { context_.TryCancel(); }

  // Cancels the call, and has it end with `status`.
  void Interrupt(absl::Status status) {
    interruption_ = std::move(status);
    Cancel();
  }

 protected:
  void* Tag(Completion completion) {
    return new Completion([self = shared_from_this(), completion = std::move(completion)](bool ok) {
      completion(ok);
    });
  }

  Reply NextReply(bool with_message) {
    Reply reply;
    if (with_message) reply.message = TakeBytes(response_);
    if (std::exchange(replied_, true)) return reply;
    for (const auto& [key, value] : context_.GetServerInitialMetadata()) {
      reply.metadata.emplace_back(std::string(key.begin(), key.end()),
                                  std::string(value.begin(), value.end()));
    }
    return reply;
  }

  absl::Status Outcome() {
    LeaveRoster();
    absl::Status status = FromGrpc(status_);
    if (absl::IsCancelled(status) && !interruption_.ok()) return interruption_;
    // gRPC's own words for these do not say whom it failed to reach.
    if (status_.error_details().empty() &&
        (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status))) {
      return {status.code(), absl::StrCat(call_.service, ": ", status.message())};
    }
    return status;
  }

  Call call_;
  grpc::GenericStub stub_;
  grpc::CompletionQueue& queue_;
  grpc::ClientContext context_;
  grpc::ByteBuffer response_;
  grpc::Status status_;

 private:
  void LeaveRoster() {
    if (roster_.calls.erase(this) > 0) roster_.size.Decrement();
  }

  Roster& roster_;
  bool replied_ = false;
  absl::Status interruption_;
};

class UnaryCall : public GrpcCall {
 public:
  using GrpcCall::GrpcCall;

  void Read(OnReply on_reply) override {
    reader_ = stub_.PrepareUnaryCall(&context_, call_.path, ToBuffer(call_.request), &queue_);
    reader_->StartCall();
    reader_->Finish(&response_, &status_, Tag([this, on_reply = std::move(on_reply)](bool) {
      Reply reply = NextReply(status_.ok());
      reply.status = Outcome();
      on_reply(std::move(reply));
    }));
  }

 private:
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader_;
};

class StreamCall : public GrpcCall {
 public:
  using GrpcCall::GrpcCall;

  void Read(OnReply on_reply) override {
    if (stream_ != nullptr) return Receive(on_reply);
    stream_ = stub_.PrepareCall(&context_, call_.path, &queue_);
    stream_->StartCall(Tag([this, on_reply](bool started) {
      if (!started) return Finish(on_reply);
      stream_->WriteLast(ToBuffer(call_.request), {},
                         Tag([this, on_reply](bool) { Receive(on_reply); }));
    }));
  }

 private:
  void Receive(const OnReply& on_reply) {
    stream_->Read(&response_, Tag([this, on_reply](bool received) {
      if (!received) return Finish(on_reply);
      on_reply(NextReply(/*with_message=*/true));
    }));
  }

  void Finish(const OnReply& on_reply) {
    stream_->Finish(&status_, Tag([this, on_reply](bool) {
      Reply reply = NextReply(/*with_message=*/false);
      reply.status = Outcome();
      on_reply(std::move(reply));
    }));
  }

  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
};

class RefusedCall : public OpenCall {
 public:
  explicit RefusedCall(absl::Status status) : status_(std::move(status)) {}

  void Read(OnReply on_reply) override { on_reply({.status = status_}); }
  void Cancel() override {}

 private:
  absl::Status status_;
};

class QueueServices : public GrpcServices {
 public:
  QueueServices(Options options, prometheus::Family<prometheus::Gauge>& open_calls)
      : options_(std::move(options)),
        unary_{.size = open_calls.Add({{"kind", "unary"}})},
        streams_{.size = open_calls.Add({{"kind", "stream"}})},
        thread_([this] { Poll(); }) {}

  ~QueueServices() override { QueueServices::Stop(); }

  std::shared_ptr<OpenCall> Unary(Call call) override {
    if (!call.options.timeout) call.options.timeout = options_.unary_timeout;
    const auto& channel = options_.channels.at(call.service);
    return std::make_shared<UnaryCall>(std::move(call), channel, queue_, unary_);
  }

  std::shared_ptr<OpenCall> Stream(Call call) override {
    if (stopping_) return std::make_shared<RefusedCall>(Stopping());
    if (std::ssize(streams_.calls) >= options_.max_streams) {
      return std::make_shared<RefusedCall>(WithRetryHint(absl::ResourceExhaustedError(
          absl::StrCat("the limit of ", options_.max_streams,
                       " open streams is reached (--http-max-streams); try again later"))));
    }
    const auto& channel = options_.channels.at(call.service);
    return std::make_shared<StreamCall>(std::move(call), channel, queue_, streams_);
  }

  void EndStreams() override {
    stopping_ = true;
    for (GrpcCall* call : streams_.calls) call->Interrupt(Stopping());
  }

  void Stop() override {
    if (!thread_.joinable()) return;
    EndStreams();
    for (GrpcCall* call : unary_.calls) call->Cancel();
    queue_.Shutdown();
    thread_.join();
  }

 private:
  void Poll() {
    void* tag = nullptr;
    bool ok = false;
    while (queue_.Next(&tag, &ok)) {
      // Moved, so that this thread never holds the last reference to a call.
      std::shared_ptr<Completion> completion(static_cast<Completion*>(tag));
      options_.post([completion = std::move(completion), ok] { (*completion)(ok); });
    }
  }

  const Options options_;
  grpc::CompletionQueue queue_;
  GrpcCall::Roster unary_;
  GrpcCall::Roster streams_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<GrpcServices> GrpcServices::Create(Options options, prometheus::Registry& metrics) {
  auto& open_calls = prometheus::BuildGauge()
                         .Name("slipway_gateway_open_calls")
                         .Help("Calls to the services that have not ended, by kind")
                         .Register(metrics);
  return std::make_unique<QueueServices>(std::move(options), open_calls);
}

}  // namespace slipway::gateway
