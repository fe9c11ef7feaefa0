#include "services/watcher/watcher_service.h"

#include <grpcpp/server_builder.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/rpc/caller.h"
#include "common/rpc/status.h"
#include "common/rpc/trace.h"
#include "common/spec/violations.h"

namespace slipway::watcher {
namespace {

constexpr int kWriters = 4;
// Only one call at a time waits for the provider.
constexpr int kAcceptors = 2;
constexpr absl::Duration kFetchTimeout = absl::Seconds(20);

// What a watch is to show, besides what its request's plain fields say.
struct WatchScope {
  // As Caller::Confine gives them.
  std::vector<std::string> name_spaces;
  Filter expression;
};

absl::StatusOr<WatchScope> Admit(const Authenticator& authenticator,
                                 const grpc::ServerContext& context,
                                 const v1::WatchExperimentsRequest& request) {
  ASSIGN_OR_RETURN(const Caller caller, Identify(authenticator, context));
  if (!v1::Phase_IsValid(request.phase())) {
    return BadRequest("phase", absl::StrCat(request.phase(), " is not a phase"));
  }
  WatchScope scope;
  ASSIGN_OR_RETURN(scope.name_spaces, caller.Confine(request.namespace_()));
  ASSIGN_OR_RETURN(scope.expression, ParseFilter(request.filter(), FilterOver::kEvents));
  return scope;
}

}  // namespace

// One call of WatchExperiments. Once accepted, all but its Port runs on its thread.
class WatcherService::Watch : private Subscription::Port {
 public:
  Watch(WatcherService& service, QueueThread& thread) : service_(service), thread_(thread) {}

  void Await(QueueThread& acceptor) {
    on_arrived_ = [this, &acceptor](bool ok) {
      // The server has shut down, and there will be no other completion.
      if (!ok) return service_.Forget(this);
      service_.AwaitCall(acceptor);
      thread_.Post([this] { Begin(); });
    };
    context_.AsyncNotifyWhenDone(&on_done_);
    service_.RequestWatchExperiments(&context_, &request_, &writer_, thread_.queue(),
                                     acceptor.queue(), &on_arrived_);
  }

 private:
  void Begin() {
    absl::StatusOr<WatchScope> scope = Admit(service_.authenticator_, context_, request_);
    if (!scope.ok()) return Finish(scope.status());
    trace_ = service_.authenticator_.TraceOf(context_);
    Port& port = *this;
    subscription_ = std::make_shared<Subscription>(
        std::move(request_), port, std::move(scope->name_spaces), std::move(scope->expression));
    service_.hub_.Add(subscription_);
    if (done_) EndSubscription();
  }

  // It may come before Begin, and before or after OnFinished.
  void OnDone() {
    done_ = true;
    if (finished_) return Leave();
    if (subscription_ != nullptr) EndSubscription();
  }

  void OnFinished() {
    finished_ = true;
    if (done_) Leave();
  }

  void EndSubscription() {
    subscription_->End(absl::CancelledError("the subscriber has gone"));
    subscription_->Pump();
  }

  void Leave() {
    if (subscription_ != nullptr) service_.hub_.Remove(subscription_);
    service_.Forget(this);
  }

  void Fetch(const internal::v1::ListEventsRequest& request) override {
    struct Call {
      grpc::ClientContext context;
      internal::v1::ListEventsResponse page;
    };
    const auto call = std::make_shared<Call>();
    service_.log_.link().Authorize(call->context, trace_);
    call->context.set_deadline(
        absl::ToChronoTime(std::min(absl::Now() + kFetchTimeout, trace_.deadline)));
    service_.log_->async()->ListEvents(
        &call->context, &request, &call->page,
        [call, subscription = subscription_](const grpc::Status& status) {
          if (status.ok()) return subscription->OnFetched(std::move(call->page));
          subscription->OnFetched(ForSubscriber(FromGrpc(status)));
        });
  }

  // Only what the subscriber asked for can be its fault; the rest is worth another try.
  static absl::Status ForSubscriber(const absl::Status& status) {
    if (absl::IsNotFound(status) || absl::IsOutOfRange(status)) return status;
    return absl::UnavailableError(
        absl::StrCat("the watcher cannot read the experiment service: ", status.message()));
  }

  void Write(const v1::WatchExperimentsResponse& response) override {
    thread_.Post([this, &response] { writer_.Write(response, &on_written_); });
  }

  void Finish(const absl::Status& status) override {
    thread_.Post([this, status] { writer_.Finish(ToGrpc(status), &on_finished_); });
  }

  WatcherService& service_;
  QueueThread& thread_;
  grpc::ServerContext context_;
  v1::WatchExperimentsRequest request_;
  grpc::ServerAsyncWriter<v1::WatchExperimentsResponse> writer_{&context_};
  QueueThread::Completion on_arrived_;
  QueueThread::Completion on_written_ = [this](bool ok) { subscription_->OnWritten(ok); };
  QueueThread::Completion on_finished_ = [this](bool /*ok*/) { OnFinished(); };
  QueueThread::Completion on_done_ = [this](bool /*ok*/) { OnDone(); };
  Trace trace_;
  std::shared_ptr<Subscription> subscription_;
  bool finished_ = false;
  bool done_ = false;
};

void WatcherService::AddQueues(grpc::ServerBuilder& builder) {
  while (std::ssize(writers_) < kWriters) writers_.emplace_back(builder.AddCompletionQueue());
  while (std::ssize(acceptors_) < kAcceptors) acceptors_.emplace_back(builder.AddCompletionQueue());
}

void WatcherService::Start() {
  for (QueueThread& acceptor : acceptors_) AwaitCall(acceptor);
}

void WatcherService::AwaitCall(QueueThread& acceptor) {
  MutexLock lock(mutex_);
  ++watches_;
  QueueThread& thread = writers_[turn_++ % writers_.size()];
  lock.unlock();
  (new Watch(*this, thread))->Await(acceptor);
}

void WatcherService::Forget(Watch* watch) {
  delete watch;
  const MutexLock lock(mutex_);
  if (--watches_ == 0) drained_.notify_all();
}

void WatcherService::Drain() {
  MutexLock lock(mutex_);
  while (watches_ > 0) drained_.wait(lock);
}

}  // namespace slipway::watcher
