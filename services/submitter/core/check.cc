#include "services/submitter/core/check.h"

#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<Findings> CheckPlan(Backend& backend, const v1::AttemptPlan& plan, bool dry_run) {
  ASSIGN_OR_RETURN(const Job job, Job::FromPlan(plan));
  Findings findings;
  if (plan.spec().has_code()) {
    findings.violations.Add(MakeViolation(
        "code",
        "fetching code is not supported by this release; put the code in the image or the working "
        "directory, or clone it in the command"));
  }
  if (plan.spec().has_storage()) {
    findings.violations.Add(
        MakeViolation("storage", "shared storage is not supported by this release; leave it out"));
  }
  if (!findings.violations.empty()) return findings;
  return backend.Check(job, dry_run);
}

}  // namespace slipway::submitter
