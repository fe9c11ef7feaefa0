#pragma once

#include "services/experiment/model/record.pb.h"
#include "slipway/internal/v1/attempt.pb.h"

namespace slipway::experiment {

// `record` needs only its id, owner, spec and target.
JobHome HomeOf(const Record& record);

internal::v1::JobDirectory DirectoryOf(const JobHome& home);

}  // namespace slipway::experiment
