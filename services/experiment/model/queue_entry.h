#pragma once

#include "services/experiment/model/record.pb.h"

namespace slipway::experiment {

QueueEntry QueueEntryOf(const Record& record);

}  // namespace slipway::experiment
