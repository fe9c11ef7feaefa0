#include "services/experiment/api/metrics_service.h"

#include "common/rpc/call.h"
#include "common/rpc/caller.h"
#include "slipway/internal/v1/metrics_source_service.grpc.pb.h"
#include "slipway/v1/metrics_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kMetricsTimeout = absl::Seconds(10);

class MetricsService : public v1::MetricsService::Service {
 public:
  MetricsService(const Authenticator& authenticator, Experiments& experiments,
                 const TargetLinks& targets)
      : authenticator_(authenticator), experiments_(experiments), submitters_(targets) {}

  grpc::Status GetMetrics(grpc::ServerContext* context, const v1::GetMetricsRequest* request,
                          v1::Metrics* response) override {
    return ToGrpc(Get(*context, *request, *response));
  }

 private:
  absl::Status Get(const grpc::ServerContext& context, const v1::GetMetricsRequest& request,
                   v1::Metrics& response) {
    ASSIGN_OR_RETURN(const Caller caller, Identify(authenticator_, context));
    ASSIGN_OR_RETURN(const Record record, experiments_.Find(caller, request.id()));
    ASSIGN_OR_RETURN(auto* const submitter, submitters_.Of(record.target()));
    absl::StatusOr<v1::Metrics> metrics =
        Call(*submitter, &internal::v1::MetricsSourceService::Stub::ReadMetrics, request,
             kMetricsTimeout);
    if (metrics.ok()) response.Swap(&*metrics);
    return ExplainAbsence(metrics.status(), record.target(), "these metrics");
  }

  const Authenticator& authenticator_;
  Experiments& experiments_;
  Submitters<internal::v1::MetricsSourceService> submitters_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeMetricsService(const Authenticator& authenticator,
                                                  Experiments& experiments,
                                                  const TargetLinks& targets) {
  return std::make_shared<MetricsService>(authenticator, experiments, targets);
}

}  // namespace slipway::experiment
