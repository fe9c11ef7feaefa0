#pragma once

#include "common/base/log.h"

namespace slipway::log {

// A line with the message "audit", which is written whatever the level.
void Audit(Fields fields);

}  // namespace slipway::log
