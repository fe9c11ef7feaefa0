#include "services/experiment/scheduler/policy/job.h"

#include <utility>

#include "services/experiment/model/demand.h"

namespace slipway::experiment {

Shape::Shape(Demand given) : demand(std::move(given)), total(TotalOf(demand)) {}

absl::Duration Shape::run_limit() const {
  const int seconds = demand.deadline_seconds();
  return seconds > 0 ? absl::Seconds(seconds) : absl::InfiniteDuration();
}

Job::Job(const QueueEntry& entry, ShapePtr its_shape)
    : id(entry.id()),
      shape(std::move(its_shape)),
      arrival(entry.arrival()),
      claimed(entry.claimed()),
      since(absl::FromUnixMicros(entry.since())),
      due(entry.due() == 0 ? absl::InfiniteFuture() : absl::FromUnixMicros(entry.due())),
      state(entry.state()),
      priority(entry.priority()),
      attempt(entry.attempt()),
      revision(entry.revision()),
      told(entry.told()),
      backfilled(entry.backfilled()),
      borrowed(entry.borrowed()),
      held_back(entry.held_back()),
      is_placed(entry.is_placed()) {}

}  // namespace slipway::experiment
