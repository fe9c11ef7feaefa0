#include "services/submitter/api/metrics_source.h"

#include <algorithm>

#include "common/base/status_macros.h"
#include "common/rpc/caller.h"
#include "common/rpc/status.h"
#include "slipway/internal/v1/metrics_source_service.grpc.pb.h"

namespace slipway::submitter {
namespace {

class MetricsSource : public internal::v1::MetricsSourceService::Service {
 public:
  MetricsSource(const Authenticator& authenticator, std::shared_ptr<CurveReader> reader)
      : authenticator_(authenticator), reader_(std::move(reader)) {}

  grpc::Status ReadCurves(grpc::ServerContext* context,
                          const internal::v1::ReadCurvesRequest* request,
                          internal::v1::ReadCurvesResponse* response) override {
    return ToGrpc(Read(*context, *request, *response));
  }

 private:
  absl::Status Read(const grpc::ServerContext& context,
                    const internal::v1::ReadCurvesRequest& request,
                    internal::v1::ReadCurvesResponse& response) const {
    RETURN_IF_ERROR(RequireTrusted(authenticator_, context));
    const std::vector<std::string> names(request.names().begin(), request.names().end());
    for (const internal::v1::CurveSource& source : request.sources()) {
      ASSIGN_OR_RETURN(const Curves curves, reader_->Read(source, names));
      v1::Metrics& metrics = *response.add_metrics();
      for (const auto& [name, points] : curves.series()) {
        if (!names.empty() && std::ranges::count(names, name) == 0) continue;
        v1::Series& series = *metrics.add_series();
        series.set_name(name);
        for (size_t at = request.latest_only() ? points.size() - 1 : 0; at < points.size(); ++at) {
          series.add_steps(points[at].step);
          series.add_values(points[at].value);
        }
      }
      for (const std::string& warning : curves.warnings()) metrics.add_warnings(warning);
    }
    return absl::OkStatus();
  }

  const Authenticator& authenticator_;
  const std::shared_ptr<CurveReader> reader_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeMetricsSource(const Authenticator& authenticator,
                                                 std::shared_ptr<CurveReader> reader) {
  return std::make_shared<MetricsSource>(authenticator, std::move(reader));
}

}  // namespace slipway::submitter
