#include "services/submitter/backend/job.h"

#include <utility>

#include "absl/strings/match.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<Job> Job::FromPlan(internal::v1::AttemptPlan plan) {
  if (!plan.refusal().empty()) return absl::FailedPreconditionError(plan.refusal());
  ASSIGN_OR_RETURN(Group group, Group::FromSpec(plan.spec()));
  for (const std::string& id : plan.resumed_ids()) RETURN_IF_ERROR(CheckExperimentId(id));
  for (const internal::v1::Input& input : plan.inputs()) {
    RETURN_IF_ERROR(CheckExperimentId(input.directory().experiment_id()));
  }
  for (Role& role : group.roles) {
    if (!plan.resumed_ids().empty()) {
      role.env_vars["SLIPWAY_RESUMED_FROM"] = *plan.resumed_ids().rbegin();
    }
    // The spec's own variables win.
    if (!plan.traceparent().empty()) role.env_vars.emplace("TRACEPARENT", plan.traceparent());
    if (!plan.tracestate().empty()) role.env_vars.emplace("TRACESTATE", plan.tracestate());
    // For the stacks of a stalled process that lacks the hook of probe.h.
    if (plan.spec().run_policy().has_stall_timeout_seconds()) {
      role.env_vars.emplace("PYTHONFAULTHANDLER", "1");
    }
    // A role names the directory of its logs.
    if (absl::StrContains(role.name, '/')) {
      return absl::InvalidArgumentError("spec: the name of a role cannot hold a slash");
    }
  }
  return Job{std::move(plan), std::move(group)};
}

internal::v1::JobDirectory Job::directory() const {
  internal::v1::JobDirectory directory;
  directory.set_experiment_id(directory_id());
  directory.set_owner(plan.owner());
  if (plan.spec().has_storage()) *directory.mutable_storage() = plan.spec().storage();
  directory.set_with_code(plan.spec().has_code());
  return directory;
}

}  // namespace slipway::submitter
