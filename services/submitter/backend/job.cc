#include "services/submitter/backend/job.h"

#include <utility>

#include "absl/strings/match.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<Job> Job::FromPlan(internal::v1::AttemptPlan plan) {
  ASSIGN_OR_RETURN(Group group, Group::FromSpec(plan.spec()));
  for (const Role& role : group.roles) {
    // A role names the directory of its logs.
    if (absl::StrContains(role.name, '/')) {
      return absl::InvalidArgumentError("spec: the name of a role cannot hold a slash");
    }
  }
  return Job{std::move(plan), std::move(group)};
}

}  // namespace slipway::submitter
