#pragma once

#include <string>

#include "services/experiment/model/record.pb.h"

// The words of a status.
namespace slipway::experiment {

// For a record with an open attempt: what it is doing, or waiting for. Empty if it simply runs.
std::string ExplainOpenAttempt(const Record& record);

// What the record's `stop_reason` means for it.
std::string ExplainStop(const Record& record);

}  // namespace slipway::experiment
