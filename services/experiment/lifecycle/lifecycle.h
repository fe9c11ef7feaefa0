#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/experiment/lifecycle/retry_policy.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/record.pb.h"
#include "slipway/internal/v1/attempt.pb.h"

// Every way in which a record changes, as pure functions of the record, an input and the time.
// An input that says nothing new, or comes too late, changes nothing. After an error the record is
// as it was.
namespace slipway::experiment {

// Gives a record that has its id, spec, owner and target its first attempt, queued. Like Update, it
// moves the spec's write-only fields out of sight.
Change Begin(Record& record, absl::Time now);

// Whether every replica of the attempt is gone.
bool HasEnded(const internal::v1::AttemptObservation& observation);

// Takes in what the submitter says of an attempt.
Change Observe(Record& record, const internal::v1::AttemptObservation& observation,
               const RetryLimits& limits, absl::Time now);

// Fires the timers that are due.
Change Tick(Record& record, absl::Time now);

// Notes why the target cannot be reached, or with Outage::NONE that it can again.
Change SetOutage(Record& record, const Outage& outage, absl::Time now);

// Ends the open attempt of an experiment that is to end, though no submitter can stop it: its
// target has been removed. Should the target come back, the job is collected there as an orphan.
Change Abandon(Record& record, absl::Time now);

// Notes that the order to start `attempt` waits for its code to reach the submitter.
Change NoteCodeUpload(Record& record, int attempt, absl::Time now);

// FAILED_PRECONDITION if it has succeeded or failed.
absl::StatusOr<Change> Cancel(Record& record, absl::Time now, const std::string& reason = "");

// For a trial that is not ending.
Change StopEarly(Record& record, absl::Time now, const std::string& why);

Change Delete(Record& record, absl::Time now);

}  // namespace slipway::experiment
