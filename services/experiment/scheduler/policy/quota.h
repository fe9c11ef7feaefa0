#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/namespace_limits.h"
#include "services/experiment/model/record.pb.h"

// What a namespace's limits mean for its experiments, as pure functions. A store calls them inside
// a transaction that no other write to the namespace can overlap.
namespace slipway::experiment {

// These numbers are stored.
enum class Place {
  kNone = 0,
  kAwaited = 1,
  // It has a place, and is Pending or past that.
  kPending = 2,
  kStarted = 3,
};

Place PlaceOf(const Record& record);

// How many of one namespace's experiments there are for each Place but kNone.
using Usage = std::map<Place, int64_t>;

// For a record that has just begun, with its `change`: lets it start, holds it, or refuses it with
// RESOURCE_EXHAUSTED and a google.rpc.QuotaFailure.
absl::Status ApplyLimits(const Limits& limits, const Usage& usage, Record& record, Change& change);

// Whether an experiment awaits a place, and one is free.
bool CanGivePlace(const Limits& limits, const Usage& usage);

// The hold of a record that awaits one of `places`.
std::string DescribeHold(const Record& record, int places);

// For a record that awaits a place: rewords its hold, or with an empty one lifts it.
Change SetHold(Record& record, const std::string& hold, absl::Time now);

}  // namespace slipway::experiment
