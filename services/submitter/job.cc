#include "services/submitter/job.h"

#include <utility>

#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<Job> Job::FromPlan(v1::AttemptPlan plan) {
  ASSIGN_OR_RETURN(Group group, Group::FromSpec(plan.spec()));
  return Job{std::move(plan), std::move(group)};
}

}  // namespace slipway::submitter
