#include "services/submitter/core/check.h"

#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<Findings> CheckPlan(Backend& backend, const v1::AttemptPlan& plan, bool dry_run) {
  ASSIGN_OR_RETURN(const Job job, Job::FromPlan(plan));
  Findings findings;
  if (!plan.spec().environment().name().empty()) {
    findings.violations.Add(MakeViolation(
        "environment.name",
        "registered environments are not supported by this release; give environment.image"));
  }
  if (!findings.violations.empty()) return findings;
  return backend.Check(job, dry_run);
}

}  // namespace slipway::submitter
