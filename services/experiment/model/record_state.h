#pragma once

#include <string>

#include "absl/time/time.h"
#include "services/experiment/model/record.pb.h"
#include "slipway/internal/v1/attempt.pb.h"

// Questions about an experiment that its record alone answers, and so the same after a restart.
namespace slipway::experiment {

// A record always has one.
const v1::Attempt& LastAttempt(const Record& record);

// Whether the last attempt may still have replicas. It can outlast a terminal phase, when an
// experiment is given up while its submitter is away.
bool HasOpenAttempt(const Record& record);

// Whether the open attempt runs a spec that an update has since replaced.
bool IsOutdated(const Record& record);

// Whether it is being, or has been, stopped with no further attempt to come.
bool IsEnding(const Record& record);

// Whether its target was taking no orders when the record last heard.
bool IsTargetAway(const Record& record);

// Whether the record should be told of `outage`, its target's present one. That goes for a
// tombstone too, whose slot in its namespace depends on it.
bool HasStaleOutage(const Record& record, const Outage& outage);

// Whether anything is still to be done for it.
bool IsActive(const Record& record);

// Whether it waits for other experiments, and so is not in the queue yet.
bool AwaitsDependencies(const Record& record);

// Whether it waits to be admitted.
bool IsQueued(const Record& record);

// Whether it is queued, and no submitter can know its open attempt. One from a restored backup may
// have started since.
bool IsOnlyQueued(const Record& record);

// Whether it waits, in the queue or for others, and no submitter can know its open attempt.
bool IsUnordered(const Record& record);

// What its submitter should have been told.
struct DueOrder {
  enum class Kind { kNothing, kStart, kStop, kPurge };

  Kind kind = Kind::kNothing;
  int attempt = 0;

  bool operator==(const DueOrder&) const = default;
};
DueOrder DueOrderOf(const Record& record);

internal::v1::AttemptPlan PlanOf(const Record& record, const std::string& installation_id);

// When each timer fires: absl::InfiniteFuture() if it is not running.
absl::Time DeadlineTime(const Record& record);
absl::Time PendingTimeoutTime(const Record& record);
absl::Time RetryTime(const Record& record);
absl::Time NextTimer(const Record& record);

}  // namespace slipway::experiment
