#include "services/submitter/api/service.h"

#include "common/base/status_macros.h"
#include "common/rpc/caller.h"
#include "common/rpc/status.h"
#include "services/submitter/api/pull_reactor.h"
#include "slipway/internal/v1/submitter_service.grpc.pb.h"

namespace slipway::submitter {
namespace {

using Generated = internal::v1::SubmitterService;
using Base = Generated::WithCallbackMethod_ObserveAttempts<
    Generated::WithCallbackMethod_ReadLogs<Generated::Service>>;

absl::StatusOr<internal::v1::CheckAttemptResponse> CheckPlan(
    Submitter& submitter, const internal::v1::CheckAttemptRequest& request) {
  RETURN_IF_ERROR(submitter.store_guard().Check(request.plan().installation_id()));
  internal::v1::CheckAttemptResponse response;
  if (!request.plan().has_spec()) return response;
  ASSIGN_OR_RETURN(const Job job, Job::FromPlan(request.plan()));
  ASSIGN_OR_RETURN(Findings findings, submitter.backend().Check(job, request.dry_run()));
  response.mutable_violations()->Swap(&findings.violations);
  response.mutable_warnings()->Swap(&findings.warnings);
  return response;
}

class Service : public Base {
 public:
  Service(const Authenticator& authenticator, Submitter& submitter)
      : authenticator_(authenticator), submitter_(submitter) {}

  grpc::Status CheckAttempt(grpc::ServerContext* context,
                            const internal::v1::CheckAttemptRequest* request,
                            internal::v1::CheckAttemptResponse* response) override {
    return Unary(*context, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(*response, CheckPlan(submitter_, *request));
      return absl::OkStatus();
    });
  }

  grpc::Status ApplyOrders(grpc::ServerContext* context,
                           const internal::v1::ApplyOrdersRequest* request,
                           internal::v1::ApplyOrdersResponse* response) override {
    return Unary(*context, [&]() -> absl::Status {
      const auto apply = [&] { return submitter_.core().Apply(*request); };
      ASSIGN_OR_RETURN(*response, submitter_.core_loop().Call(apply));
      return absl::OkStatus();
    });
  }

  grpc::Status CollectOrphans(grpc::ServerContext* context,
                              const internal::v1::CollectOrphansRequest* request,
                              internal::v1::CollectOrphansResponse* /*response*/) override {
    return Unary(*context, [&] {
      return submitter_.core_loop().Call(
          [&] { return submitter_.core().CollectOrphans(*request); });
    });
  }

  grpc::Status WatchCapacity(
      grpc::ServerContext* context, const internal::v1::WatchCapacityRequest* /*request*/,
      grpc::ServerWriter<internal::v1::WatchCapacityResponse>* writer) override {
    return Unary(*context, [&] {
      CapacityCache::Cursor cursor;
      while (const auto messages = submitter_.capacity().Next(cursor, absl::Seconds(5))) {
        for (const auto& message : *messages) writer->Write(message);
        if (context->IsCancelled()) return absl::CancelledError();
      }
      return absl::UnavailableError("the submitter is shutting down");
    });
  }

  grpc::Status ShowDemand(grpc::ServerContext* context,
                          const internal::v1::ShowDemandRequest* request,
                          internal::v1::ShowDemandResponse* /*response*/) override {
    return Unary(*context, [&] {
      submitter_.backend().ShowDemand(*request);
      return absl::OkStatus();
    });
  }

  grpc::ServerWriteReactor<internal::v1::ObserveAttemptsResponse>* ObserveAttempts(
      grpc::CallbackServerContext* context,
      const internal::v1::ObserveAttemptsRequest* request) override {
    return Stream<internal::v1::ObserveAttemptsResponse>(
        *context, submitter_.core_loop(), [this, request](Wake wake) {
          return submitter_.core().Observe(request->leader(), std::move(wake));
        });
  }

  grpc::ServerWriteReactor<v1::StreamLogsResponse>* ReadLogs(
      grpc::CallbackServerContext* context, const v1::StreamLogsRequest* request) override {
    return Stream<v1::StreamLogsResponse>(
        *context, submitter_.feeds_loop(),
        [this, request](Wake wake) { return submitter_.feeds().Open(*request, std::move(wake)); });
  }

 private:
  grpc::Status Unary(const grpc::ServerContext& context, absl::FunctionRef<absl::Status()> body) {
    const absl::Status allowed = RequireTrusted(authenticator_, context);
    return ToGrpc(allowed.ok() ? body() : allowed);
  }

  template <typename Message>
  PullReactor<Message>* Stream(const grpc::CallbackServerContext& context, EventLoop& loop,
                               typename PullReactor<Message>::Open open) {
    if (absl::Status allowed = RequireTrusted(authenticator_, context); !allowed.ok()) {
      open = [allowed](const Wake&) { return allowed; };
    }
    return PullReactor<Message>::Start(loop, std::move(open));
  }

  const Authenticator& authenticator_;
  Submitter& submitter_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeService(const Authenticator& authenticator,
                                           Submitter& submitter) {
  return std::make_shared<Service>(authenticator, submitter);
}

void OfferDirectCalls(Submitter& submitter, DirectCalls& calls) {
  calls.Offer<internal::v1::CheckAttemptRequest, internal::v1::CheckAttemptResponse>(
      std::bind_front(CheckPlan, std::ref(submitter)));
}

}  // namespace slipway::submitter
