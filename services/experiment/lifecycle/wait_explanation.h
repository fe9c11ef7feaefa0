#pragma once

#include <string>

#include "slipway/v1/experiment.pb.h"

namespace slipway::experiment {

// The words for a wait in the queue that `name_space` has on `target`.
std::string ExplainQueueWait(const v1::QueueWait& wait, const std::string& name_space,
                             const std::string& target);

}  // namespace slipway::experiment
