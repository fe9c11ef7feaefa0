#pragma once

#include <optional>
#include <string>

#include "services/experiment/model/record.pb.h"

namespace slipway::experiment {

// The spec as the next attempt runs it: with the grown memory written into its resources.
v1::ExperimentSpec SpecWithGrownMemory(const Record& record);

// What `role` requests after one more out-of-memory kill. Nothing if it cannot grow.
std::optional<std::string> NextMemory(const Record& record, const std::string& role);

}  // namespace slipway::experiment
