#include "services/watcher/watcher_service.h"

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
#include "slipway/internal/v1/event_log_service.grpc.pb.h"
#include "slipway/v1/watcher_service.grpc.pb.h"

namespace slipway::watcher {
namespace {

using Reactor = grpc::ServerWriteReactor<v1::WatchExperimentsResponse>;

constexpr absl::Duration kFetchTimeout = absl::Seconds(20);

// What a watch is to show, besides what its request's plain fields say.
struct WatchScope {
  // As Caller::Confine gives them.
  std::vector<std::string> name_spaces;
  Filter expression;
};

// One call of WatchExperiments. It deletes itself.
class Watch : public Reactor, private Subscription::Port {
 public:
  Watch(Hub& hub, Peer<internal::v1::EventLogService>& log,
        const v1::WatchExperimentsRequest& filter, absl::StatusOr<WatchScope> scope)
      : hub_(hub), log_(log), trace_(Trace::Current()) {
    if (!scope.ok()) {
      Reactor::Finish(ToGrpc(scope.status()));
      return;
    }
    Port& port = *this;
    subscription_ = std::make_shared<Subscription>(filter, port, std::move(scope->name_spaces),
                                                   std::move(scope->expression));
    hub_.Add(subscription_);
  }

  void OnWriteDone(bool ok) override { subscription_->OnWritten(ok); }

  void OnCancel() override {
    if (subscription_ == nullptr) return;
    subscription_->End(absl::CancelledError("the subscriber has gone"));
    subscription_->Pump();
  }

  void OnDone() override {
    if (subscription_ != nullptr) hub_.Remove(subscription_);
    delete this;
  }

 private:
  void Fetch(const internal::v1::ListEventsRequest& request) override {
    struct Call {
      grpc::ClientContext context;
      internal::v1::ListEventsResponse page;
    };
    const auto call = std::make_shared<Call>();
    log_.link().Authorize(call->context, trace_);
    call->context.set_deadline(
        absl::ToChronoTime(std::min(absl::Now() + kFetchTimeout, trace_.deadline)));
    log_->async()->ListEvents(&call->context, &request, &call->page,
                              [call, subscription = subscription_](const grpc::Status& status) {
                                if (status.ok())
                                  return subscription->OnFetched(std::move(call->page));
                                subscription->OnFetched(ForSubscriber(FromGrpc(status)));
                              });
  }

  // Only what the subscriber asked for can be its fault; the rest is worth another try.
  static absl::Status ForSubscriber(const absl::Status& status) {
    if (absl::IsNotFound(status) || absl::IsOutOfRange(status)) return status;
    return absl::UnavailableError(
        absl::StrCat("the watcher cannot read the experiment service: ", status.message()));
  }

  void Write(const v1::WatchExperimentsResponse& response) override { StartWrite(&response); }

  void Finish(const absl::Status& status) override { Reactor::Finish(ToGrpc(status)); }

  Hub& hub_;
  Peer<internal::v1::EventLogService>& log_;
  const Trace trace_;
  std::shared_ptr<Subscription> subscription_;
};

class WatcherService : public v1::StatusWatcherService::CallbackService {
 public:
  WatcherService(const Authenticator& authenticator, Hub& hub, Link event_log)
      : authenticator_(authenticator), hub_(hub), log_(std::move(event_log)) {}

  Reactor* WatchExperiments(grpc::CallbackServerContext* context,
                            const v1::WatchExperimentsRequest* request) override {
    return new Watch(hub_, log_, *request, Admit(*context, *request));
  }

 private:
  absl::StatusOr<WatchScope> Admit(const grpc::CallbackServerContext& context,
                                   const v1::WatchExperimentsRequest& request) const {
    ASSIGN_OR_RETURN(const Caller caller, Identify(authenticator_, context));
    if (!v1::Phase_IsValid(request.phase())) {
      return BadRequest("phase", absl::StrCat(request.phase(), " is not a phase"));
    }
    WatchScope scope;
    ASSIGN_OR_RETURN(scope.name_spaces, caller.Confine(request.namespace_()));
    ASSIGN_OR_RETURN(scope.expression, ParseFilter(request.filter(), FilterOver::kEvents));
    return scope;
  }

  const Authenticator& authenticator_;
  Hub& hub_;
  Peer<internal::v1::EventLogService> log_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeWatcherService(const Authenticator& authenticator, Hub& hub,
                                                  Link event_log) {
  return std::make_shared<WatcherService>(authenticator, hub, std::move(event_log));
}

}  // namespace slipway::watcher
