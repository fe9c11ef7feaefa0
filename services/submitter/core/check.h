#pragma once

#include "absl/status/statusor.h"
#include "services/submitter/backend.h"

namespace slipway::submitter {

// What no backend can run, and then what `backend` makes of the plan. Thread-safe.
absl::StatusOr<Findings> CheckPlan(Backend& backend, const v1::AttemptPlan& plan, bool dry_run);

}  // namespace slipway::submitter
