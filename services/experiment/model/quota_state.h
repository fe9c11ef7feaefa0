#pragma once

#include <cstdint>
#include <map>

#include "services/experiment/model/record.pb.h"

namespace slipway::experiment {

// How an experiment counts against its namespace's limits. These numbers are stored.
enum class QuotaState {
  kNone = 0,
  // It has never been admitted.
  kQueued = 1,
  // It has a slot, and is Pending or past that.
  kPending = 2,
  kStarted = 3,
};

QuotaState QuotaStateOf(const Record& record);

// How many of one namespace's experiments there are in each state but kNone.
using QuotaUsage = std::map<QuotaState, int64_t>;

}  // namespace slipway::experiment
