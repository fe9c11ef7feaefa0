#pragma once

#include "absl/status/statusor.h"
#include "common/frameworks/group.h"
#include "services/submitter/attempt_key.h"
#include "slipway/v1/attempt.pb.h"

namespace slipway::submitter {

// A plan, with its roles resolved.
struct Job {
  // Takes a plan with a validated spec.
  static absl::StatusOr<Job> FromPlan(v1::AttemptPlan plan);

  AttemptKey key() const { return {plan.experiment_id(), plan.attempt()}; }

  v1::AttemptPlan plan;
  Group group;
};

}  // namespace slipway::submitter
