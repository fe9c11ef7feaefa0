#include "services/submitter/backend/job.h"

#include <utility>

#include "absl/strings/match.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<Job> Job::FromPlan(internal::v1::AttemptPlan plan) {
  if (!plan.refusal().empty()) return absl::FailedPreconditionError(plan.refusal());
  ASSIGN_OR_RETURN(Group group, Group::FromSpec(plan.spec()));
  for (Role& role : group.roles) {
    // The spec's own variables win.
    if (!plan.traceparent().empty()) role.env_vars.emplace("TRACEPARENT", plan.traceparent());
    if (!plan.tracestate().empty()) role.env_vars.emplace("TRACESTATE", plan.tracestate());
    // A role names the directory of its logs.
    if (absl::StrContains(role.name, '/')) {
      return absl::InvalidArgumentError("spec: the name of a role cannot hold a slash");
    }
  }
  return Job{std::move(plan), std::move(group)};
}

}  // namespace slipway::submitter
