#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/spec/frameworks/group.h"
#include "services/submitter/backend/mounts.h"
#include "services/submitter/backend/sandbox.h"
#include "services/submitter/base/attempt_key.h"
#include "slipway/internal/v1/attempt.pb.h"

namespace slipway::submitter {

// A plan, with its roles resolved.
struct Job {
  // Takes a plan with a validated spec.
  static absl::StatusOr<Job> FromPlan(internal::v1::AttemptPlan plan);

  // On this machine.
  const std::string& working_directory() const {
    const std::string& named = plan.launch_context().working_directory();
    return named.empty() ? own_directory : named;
  }

  // The snapshot or commit of its code, if that is known.
  const std::string& code_version() const {
    return plan.spec().code().has_git() ? plan.code_commit() : plan.spec().code().snapshot();
  }

  // The experiment whose job directory it has.
  const std::string& directory_id() const {
    return plan.resumed_ids().empty() ? plan.experiment_id() : plan.resumed_ids(0);
  }
  // Its number among all attempts that have had that directory.
  int attempt_in_directory() const { return plan.resumed_attempts() + plan.attempt(); }
  internal::v1::JobDirectory directory() const;

  AttemptKey key() const { return {plan.experiment_id(), plan.attempt()}; }

  internal::v1::AttemptPlan plan;
  Group group;
  // On this machine: the experiment's own directory, which the backend makes if it is missing. The
  // job starts there unless its launch context names another.
  std::string own_directory;
  // Empty unless the backend's Capabilities ask for them.
  Mounts mounts;
  // Set for a tenant's job, unless the backend isolates tenants by itself.
  std::optional<Confinement> confinement;
};

}  // namespace slipway::submitter
