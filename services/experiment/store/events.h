#pragma once

#include <functional>
#include <map>

#include "absl/status/statusor.h"
#include "slipway/internal/v1/event_log_service.pb.h"

namespace slipway::experiment {

// What the store holds at one point of its log.
struct Totals {
  uint64_t sequence = 0;
  // Experiments, with no tombstones.
  std::map<v1::Phase, int64_t> by_phase;
};

// Reads the log of events, which RecordStore's writes add to. Thread-safe.
class EventStore {
 public:
  // Hears the totals at once, and after the commits of any replica, before listeners do.
  using Follower = std::function<void(const Totals&)>;

  virtual ~EventStore() = default;

  // Only before the first write, and before LeaderElection::Contend.
  virtual void AddFollower(Follower follower) = 0;

  // As EventLogService.ListEvents. A cursor past the head is OUT_OF_RANGE. So is one below the
  // floor, unless it is 0 or, with `experiment_id`, one of that experiment's own events.
  virtual absl::StatusOr<internal::v1::ListEventsResponse> ListEvents(
      const internal::v1::ListEventsRequest& request) = 0;
};

absl::Status CursorBelowFloor(uint64_t cursor);

}  // namespace slipway::experiment
