#pragma once

#include <vector>

#include "slipway/v1/event.pb.h"

namespace slipway::experiment {

// What one step of the lifecycle did to a record. The store commits both together.
struct Change {
  // Without their sequences. Every change has one, but for the clean-up behind a tombstone.
  std::vector<v1::Event> events;
  bool modified = false;
  // An attempt has ended, and another will follow.
  bool retries = false;
};

}  // namespace slipway::experiment
