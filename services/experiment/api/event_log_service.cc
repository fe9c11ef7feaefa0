#include "services/experiment/api/event_log_service.h"

#include "common/base/status_macros.h"
#include "common/rpc/caller.h"
#include "common/rpc/status.h"
#include "slipway/internal/v1/event_log_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

// An idle tail reads the store and answers this often, so that its watcher can tell it from one
// that hangs.
constexpr std::chrono::seconds kTailHeartbeat(1);

class EventLogService : public internal::v1::EventLogService::Service {
 public:
  EventLogService(const Authenticator& authenticator, EventStore& store, LogHead& head)
      : authenticator_(authenticator), store_(store), head_(head) {}

  grpc::Status ListEvents(grpc::ServerContext* context,
                          const internal::v1::ListEventsRequest* request,
                          internal::v1::ListEventsResponse* response) override {
    return ToGrpc(List(*context, *request, *response));
  }

  grpc::Status TailEvents(grpc::ServerContext* context,
                          const internal::v1::TailEventsRequest* request,
                          grpc::ServerWriter<internal::v1::TailEventsResponse>* writer) override {
    return ToGrpc(Tail(*context, *request, *writer));
  }

 private:
  absl::Status List(const grpc::ServerContext& context,
                    const internal::v1::ListEventsRequest& request,
                    internal::v1::ListEventsResponse& response) {
    RETURN_IF_ERROR(RequireTrusted(authenticator_, context));
    ASSIGN_OR_RETURN(response, store_.ListEvents(request));
    return absl::OkStatus();
  }

  absl::Status Tail(const grpc::ServerContext& context,
                    const internal::v1::TailEventsRequest& request,
                    grpc::ServerWriter<internal::v1::TailEventsResponse>& writer) {
    RETURN_IF_ERROR(RequireTrusted(authenticator_, context));
    internal::v1::ListEventsRequest next;
    if (request.has_after_sequence()) next.set_after_sequence(request.after_sequence());
    while (true) {
      ASSIGN_OR_RETURN(internal::v1::ListEventsResponse page, store_.ListEvents(next));
      internal::v1::TailEventsResponse response;
      response.mutable_events()->Swap(page.mutable_events());
      response.set_sequence(page.sequence());
      if (!writer.Write(response)) return absl::CancelledError();
      next.set_after_sequence(page.sequence());
      if (page.sequence() == page.head() &&
          head_.WaitPast(page.head(), kTailHeartbeat) == LogHead::Wait::kClosed) {
        return absl::UnavailableError("the experiment service is shutting down");
      }
    }
  }

  const Authenticator& authenticator_;
  EventStore& store_;
  LogHead& head_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeEventLogService(const Authenticator& authenticator,
                                                   EventStore& store, LogHead& head) {
  return std::make_shared<EventLogService>(authenticator, store, head);
}

}  // namespace slipway::experiment
