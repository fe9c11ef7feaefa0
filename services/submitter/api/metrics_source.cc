#include "services/submitter/api/metrics_source.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/rpc/caller.h"
#include "common/rpc/status.h"
#include "common/spec/frameworks/framework.h"
#include "common/spec/names.h"
#include "services/submitter/logs/curve_recorder.h"
#include "slipway/internal/v1/metrics_source_service.grpc.pb.h"

namespace slipway::submitter {
namespace {

// The spec of an attempt that has ended is gone, so the leader is told by the names of the roles:
// a Chief or Master, else the first Worker, else the first replica by name.
Duty DutyOf(const ReplicaId& replica) {
  for (const Framework* framework : AllFrameworks()) {
    if (const RoleRule* rule = framework->FindRole(replica.role)) return rule->duty;
  }
  return Duty::kAssistant;
}

class MetricsSource : public internal::v1::MetricsSourceService::Service {
 public:
  MetricsSource(const Authenticator& authenticator, const LogStore& logs)
      : authenticator_(authenticator), logs_(logs) {}

  grpc::Status ReadMetrics(grpc::ServerContext* context, const v1::GetMetricsRequest* request,
                           v1::Metrics* response) override {
    return ToGrpc(Read(*context, *request, *response));
  }

 private:
  absl::Status Read(const grpc::ServerContext& context, const v1::GetMetricsRequest& request,
                    v1::Metrics& response) const {
    RETURN_IF_ERROR(RequireTrusted(authenticator_, context));
    RETURN_IF_ERROR(CheckExperimentId(request.id()));
    ASSIGN_OR_RETURN(const Curves curves, CurvesOf(request.id()));
    for (const auto& [name, points] : curves.series()) {
      v1::Series& series = *response.add_series();
      series.set_name(name);
      for (size_t at = request.latest_only() ? points.size() - 1 : 0; at < points.size(); ++at) {
        series.add_steps(points[at].step);
        series.add_values(points[at].value);
      }
    }
    for (const std::string& warning : curves.warnings()) response.add_warnings(warning);
    if (logs_.HasExpiredAttempts(request.id())) {
      response.add_warnings("training curves have expired with their logs (keepLogs)");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Curves> CurvesOf(const std::string& experiment_id) const {
    Curves all;
    for (const int attempt : logs_.Attempts(experiment_id)) {
      const AttemptKey key{experiment_id, attempt};
      RETURN_IF_ERROR(AddAttempt(key, all));
      all.Thin();
    }
    return all;
  }

  // Workers mostly repeat the leader's lines, but a role with a task of its own has its own series.
  absl::Status AddAttempt(const AttemptKey& key, Curves& all) const {
    const std::vector<ReplicaId> replicas = logs_.Replicas(key);
    if (replicas.empty()) return absl::OkStatus();
    const ReplicaId& leader = *std::ranges::min_element(replicas, {}, DutyOf);
    ASSIGN_OR_RETURN(const Curves leaders, ReadCurves(logs_.Directory(key, leader)));
    all.Append(leaders);
    bool sampled = false;
    for (const ReplicaId& replica : replicas) {
      const bool counts = replica.index == 0 && DutyOf(replica) > Duty::kWorker;
      if (replica == leader || (sampled && !counts)) continue;
      ASSIGN_OR_RETURN(const Curves curves, ReadCurves(logs_.Directory(key, replica)));
      if (counts) all.Append(curves, absl::AsciiStrToLower(replica.role) + "/");
      if (counts || curves.series().empty()) continue;
      // One is enough, and a wide job has too many to read.
      sampled = true;
      for (const auto& [name, points] : curves.series()) {
        if (leaders.series().contains(name)) continue;
        all.Warn(absl::StrCat("\"", name, "\" of ", ReplicaName(replica.role, replica.index),
                              " was left out: print it on ",
                              ReplicaName(leader.role, leader.index)));
        break;
      }
    }
    return absl::OkStatus();
  }

  const Authenticator& authenticator_;
  const LogStore& logs_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeMetricsSource(const Authenticator& authenticator,
                                                 const LogStore& logs) {
  return std::make_shared<MetricsSource>(authenticator, logs);
}

}  // namespace slipway::submitter
