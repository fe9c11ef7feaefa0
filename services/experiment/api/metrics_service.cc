#include "services/experiment/api/metrics_service.h"

#include "common/base/status_macros.h"
#include "services/experiment/api/serve.h"
#include "slipway/v1/metrics_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

class MetricsService : public v1::MetricsService::Service {
 public:
  MetricsService(const Authenticator& authenticator, Experiments& experiments, TargetCurves& curves)
      : authenticator_(authenticator), experiments_(experiments), curves_(curves) {}

  grpc::Status GetMetrics(grpc::ServerContext* context, const v1::GetMetricsRequest* request,
                          v1::Metrics* response) override {
    return Serve(authenticator_, *this, &MetricsService::Get, *context, *request, *response);
  }

 private:
  absl::StatusOr<v1::Metrics> Get(const Caller& caller, const v1::GetMetricsRequest& request) {
    ASSIGN_OR_RETURN(const Record record, experiments_.Find(caller, request.id()));
    ASSIGN_OR_RETURN(auto metrics, curves_.Read({&record}, {}, request.latest_only()));
    return std::move(metrics.front());
  }

  const Authenticator& authenticator_;
  Experiments& experiments_;
  TargetCurves& curves_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeMetricsService(const Authenticator& authenticator,
                                                  Experiments& experiments, TargetCurves& curves) {
  return std::make_shared<MetricsService>(authenticator, experiments, curves);
}

}  // namespace slipway::experiment
