#pragma once

#include <string>

#include "absl/time/time.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/record.pb.h"

namespace slipway::experiment {

// That of an experiment which has been stopped for good, for this reason.
v1::Phase PhaseAfterStop(v1::Reason reason);

// The moves that the lifecycle's steps are made of. Each keeps the record whole, and announces
// what it did.
class Transition {
 public:
  Transition(Record& record, absl::Time now)
      : record_(record), now_(now), announced_reason_(record.experiment().status().reason()) {}

  v1::ExperimentStatus& status() { return *record_.mutable_experiment()->mutable_status(); }
  v1::Attempt& attempt() { return *status().mutable_attempts()->rbegin(); }

  // Adds the next attempt, which is queued. It announces nothing.
  void OpenAttempt();

  // Notes that the open attempt has been admitted. It announces nothing.
  void LeaveQueue();

  // Notes that the attempt which has ended is followed by another, after `delay`.
  void ScheduleRetry(absl::Duration delay);

  // Notes why the open attempt is to be stopped. It announces nothing.
  void SetStopReason(v1::Reason reason);

  // Has the open attempt stopped for `reason`; with none open, ends the experiment.
  void Stop(v1::Reason reason);

  // Announces the present state of the open attempt. If the experiment is to end, nothing of it
  // has been seen to run, and the submitter is away, it ends now, and the stop stays owed.
  void Refresh();

  // Announces a change of phase, or an update if the phase is the same.
  void Enter(v1::Phase phase, v1::Reason reason, const std::string& message);

  // Adds an event with the present status.
  void Announce(v1::EventType type, v1::Phase previous_phase);

  Change Finish() { return std::move(change_); }

 private:
  void EndAsStopped();

  Record& record_;
  const absl::Time now_;
  v1::Reason announced_reason_;
  Change change_;
};

}  // namespace slipway::experiment
