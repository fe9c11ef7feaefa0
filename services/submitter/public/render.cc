#include "services/submitter/public/render.h"

#include "common/base/status_macros.h"
#include "services/submitter/backends/registry.h"

namespace slipway::submitter {

std::string BackendNames() { return ListBackends(); }

absl::StatusOr<Rendering> Render(const v1::ExperimentSpec& spec, int position,
                                 const std::string& backend, const std::string& pod_patch) {
  // The id has the usual length, and no server gives it out.
  internal::v1::AttemptPlan plan;
  plan.set_experiment_id(absl::StrCat("x-", absl::Dec(position, absl::kZeroPad12)));
  plan.set_attempt(1);
  plan.set_installation_id("rendered");
  *plan.mutable_spec() = spec;
  ASSIGN_OR_RETURN(const Job job, Job::FromPlan(std::move(plan)));
  const BackendOptions options{.kubernetes = {.pod_patch = pod_patch}};
  return WithBackendType(backend, [&](auto type) -> absl::StatusOr<Rendering> {
    ASSIGN_OR_RETURN(Preview preview, type.Show(job, options));
    return Rendering{std::move(preview.findings.violations), std::move(preview.findings.warnings),
                     std::move(preview.objects), preview.are_manifests, std::move(preview.script)};
  });
}

}  // namespace slipway::submitter
