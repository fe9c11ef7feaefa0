#include "common/auth/rules.h"

#include "absl/strings/str_cat.h"

namespace slipway {
namespace {

constexpr bool kAudited = true;

constexpr Rule kRules[] = {
    {"ExperimentService/GetExperiment", Need::kViewer},
    {"ExperimentService/ListExperiments", Need::kViewer},
    {"ExperimentService/StreamLogs", Need::kViewer},
    {"ExperimentService/CreateExperiment", Need::kSubmitter, kAudited},
    {"ExperimentService/CloneExperiment", Need::kSubmitter, kAudited},
    {"ExperimentService/UpdateExperiment", Need::kSubmitter, kAudited},
    {"ExperimentService/CancelExperiment", Need::kSubmitter, kAudited},
    {"ExperimentService/DeleteExperiment", Need::kSubmitter, kAudited},
    {"StatusWatcherService/WatchExperiments", Need::kViewer},
    {"MetricsService/GetMetrics", Need::kViewer},
    {"OutputService/ListOutputs", Need::kViewer},
    {"OutputService/DownloadOutput", Need::kViewer},
    {"SnapshotService/UploadSnapshot", Need::kSubmitter, kAudited},
    {"SpecValidationService/ValidateSpec", Need::kViewer},
    {"TargetService/ListTargets", Need::kViewer},

    {"TemplateService/GetTemplate", Need::kViewer},
    {"TemplateService/ListTemplates", Need::kViewer},
    {"TemplateService/PreviewTemplate", Need::kViewer},
    {"TemplateService/MatchTemplate", Need::kViewer},
    {"TemplateService/SubmitTemplate", Need::kSubmitter, kAudited},
    {"TemplateService/CreateTemplate", Need::kAdmin, kAudited},
    {"TemplateService/UpdateTemplate", Need::kAdmin, kAudited},
    {"TemplateService/DeleteTemplate", Need::kAdmin, kAudited},
    {"EnvironmentService/GetEnvironment", Need::kViewer},
    {"EnvironmentService/ListEnvironments", Need::kViewer},
    {"EnvironmentService/CreateEnvironment", Need::kAdmin, kAudited},
    {"EnvironmentService/UpdateEnvironment", Need::kAdmin, kAudited},
    {"EnvironmentService/DeleteEnvironment", Need::kAdmin, kAudited},

    {"DefinitionSourceService/ReadTemplate", Need::kService},
    {"DefinitionSourceService/ReadEnvironment", Need::kService},
    {"EventLogService/ListEvents", Need::kService},
    {"EventLogService/TailEvents", Need::kService},
    {"MetricsSourceService/ReadMetrics", Need::kService},
    {"OutputSourceService/ListJobFiles", Need::kService},
    {"OutputSourceService/ReadJobFile", Need::kService},
    {"SnapshotSinkService/KeepSnapshot", Need::kService},
    {"SubmitterService/CheckAttempt", Need::kService},
    {"SubmitterService/ApplyOrders", Need::kService},
    {"SubmitterService/ObserveAttempts", Need::kService},
    {"SubmitterService/ReadLogs", Need::kService},
    {"SubmitterService/CollectOrphans", Need::kService},
    {"TargetSourceService/DescribeTarget", Need::kService},
};

absl::Status RequireSomewhere(UserRole role, const Caller& caller) {
  if (caller.HighestRole() >= role) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat("this call needs the role ", RoleWord(role),
                                                  ", which ", caller.user, " has in no namespace"));
}

}  // namespace

absl::Span<const Rule> AccessRules() { return kRules; }

absl::Status CheckRule(const Rule& rule, const Caller& caller) {
  switch (rule.need) {
    case Need::kViewer:
      return RequireSomewhere(UserRole::kViewer, caller);
    case Need::kSubmitter:
      return RequireSomewhere(UserRole::kSubmitter, caller);
    case Need::kAdmin:
      return RequireSomewhere(UserRole::kAdmin, caller);
    case Need::kService:
      break;
  }
  if (caller.trusted) return absl::OkStatus();
  return absl::PermissionDeniedError("only Slipway's own services may make this call");
}

}  // namespace slipway
