#include "services/submitter/backends/kubernetes/preview.h"

#include <nlohmann/json.hpp>

#include "common/base/status_macros.h"
#include "services/submitter/backends/kubernetes/policy.h"
#include "services/submitter/backends/kubernetes/render/pod_patch.h"

namespace slipway::submitter::kubernetes {

absl::StatusOr<Preview> PreviewObjects(const Workloads& workloads, const Job& job,
                                       const std::string& pod_patch) {
  ASSIGN_OR_RETURN(Json patch, ParsePodPatch(pod_patch));
  Preview preview{.findings = {.violations = CheckForCluster(job)}, .are_manifests = true};
  const PodSettings settings{.patch = std::make_shared<const Json>(std::move(patch))};
  workloads.Check(job, settings, preview.findings);
  if (!preview.findings.violations.empty()) return preview;
  for (Manifest& manifest : workloads.Render(job, settings)) {
    preview.objects.push_back(std::move(manifest.json));
  }
  return preview;
}

}  // namespace slipway::submitter::kubernetes
