#include "services/experiment/targets/target_curves.h"

#include "common/rpc/call.h"
#include "services/experiment/model/job_home.h"
#include "slipway/internal/v1/metrics_source_service.grpc.pb.h"

namespace slipway::experiment {

TargetCurves::TargetCurves(const TargetLinks& targets)
    : submitters_(std::make_unique<Submitters<internal::v1::MetricsSourceService>>(targets)) {}

TargetCurves::~TargetCurves() = default;

absl::StatusOr<std::vector<v1::Metrics>> TargetCurves::Read(
    const std::vector<const Record*>& records, const std::vector<std::string>& names,
    bool latest_only) {
  constexpr absl::Duration kTimeout = absl::Seconds(10);
  internal::v1::ReadCurvesRequest request;
  request.mutable_names()->Add(names.begin(), names.end());
  request.set_latest_only(latest_only);
  for (const Record* record : records) {
    internal::v1::CurveSource& source = *request.add_sources();
    *source.mutable_experiment_ids() = record->resumed_ids();
    source.add_experiment_ids(record->experiment().id());
    *source.mutable_directory() = DirectoryOf(HomeOf(*record));
    if (record->has_resume_time()) *source.mutable_resume_time() = record->resume_time();
  }
  const std::string& target = records.front()->target();
  ASSIGN_OR_RETURN(auto* const submitter, submitters_->Of(target));
  auto response =
      Call(*submitter, &internal::v1::MetricsSourceService::Stub::ReadCurves, request, kTimeout);
  RETURN_IF_ERROR(ExplainAbsence(response.status(), target, "these metrics"));
  std::vector<v1::Metrics> all(std::make_move_iterator(response->mutable_metrics()->begin()),
                               std::make_move_iterator(response->mutable_metrics()->end()));
  all.resize(records.size());
  return all;
}

}  // namespace slipway::experiment
