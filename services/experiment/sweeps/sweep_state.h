#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "services/experiment/model/record.pb.h"
#include "services/experiment/model/sweep.pb.h"
#include "services/experiment/sweeps/rungs.h"
#include "slipway/v1/metrics_service.pb.h"

namespace slipway::experiment {

// Every decision about one sweep. It does no I/O and reads no clock: its owner feeds it news, and
// stores what has changed before acting on it. Of finished trials it keeps only their rung values.
class SweepState {
 public:
  // With so many failures and no trial that has worked, no more are created.
  static constexpr int kFailuresToHalt = 5;

  SweepState(StoredSweep sweep, const v1::SweepSpec& spec);

  // Takes each stored trial, once.
  void Restore(StoredTrial trial);

  const StoredSweep& sweep() const { return sweep_; }
  // By number.
  const std::map<int, StoredTrial>& unfinished() const { return unfinished_; }

  // Takes the goal's series of an unfinished trial, and may decide to stop it.
  void NoteCurve(int number, const v1::Series& series);
  // Takes its record, or null if that has been removed. One that has ended is then finished, so its
  // curve must come first.
  void NoteRecord(int number, const Record* record);
  void NoteCancelled() { sweep_.set_cancelled(true); }

  // How many trials are to be created now.
  int Room() const;
  // Takes a trial that has been stored as the next.
  void NoteCreated(StoredTrial trial);

  // Brings the phase and the message up to date. `obstacle` is what keeps it from going on, if
  // anything does.
  void Summarize(const std::string& obstacle, absl::Time now);

  // The trials that have changed since the last call.
  std::vector<StoredTrial> TakeChanged();

 private:
  v1::SweepStatus& status() { return *sweep_.mutable_shown()->mutable_status(); }
  const v1::SweepStatus& status() const { return sweep_.shown().status(); }
  const v1::SweepGoal& goal() const { return sweep_.shown().goal(); }
  bool IsHalted() const;
  void ClimbRungs(const v1::Series& series, StoredTrial& trial);
  void Finish(const StoredTrial& trial);
  void End(absl::Time now);

  StoredSweep sweep_;
  int parallel_;
  std::optional<Rungs> rungs_;
  std::map<int, StoredTrial> unfinished_;
  std::map<int, StoredTrial> changed_;
  // The message of the first trial that has failed.
  std::string first_failure_;
};

}  // namespace slipway::experiment
