#pragma once

#include "absl/status/statusor.h"
#include "services/experiment/model/record.pb.h"
#include "slipway/v1/logs.pb.h"

namespace slipway::experiment {

// The request as the submitter takes it: with its attempt, and checked against the replicas that
// this attempt has.
absl::StatusOr<v1::StreamLogsRequest> ResolveLogRequest(const Record& record,
                                                        const v1::Attempt& attempt,
                                                        v1::StreamLogsRequest request);

}  // namespace slipway::experiment
