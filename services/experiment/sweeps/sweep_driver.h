#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "services/experiment/scheduler/policy/namespace_limits.h"
#include "services/experiment/store/store.h"
#include "services/experiment/sweeps/search_space.h"
#include "services/experiment/sweeps/sweep_state.h"

namespace slipway::experiment {

// What all sweeps work with. It outlives them.
struct SweepParts {
  Store& store;
  NamespaceLimits limits;
  // One series of each of these records, which are of one target.
  std::function<absl::StatusOr<std::vector<v1::Metrics>>(const std::vector<const Record*>&,
                                                         const std::string& name)>
      read_curves;
  // Whether so many more experiments may be made for a target.
  std::function<absl::Status(const std::string& target, int count)> check_room;
  // Hears of each trial that has finished, once that is stored.
  std::function<void(v1::TrialState)> on_finished = [](v1::TrialState) {};
};

// Carries out one sweep's decisions for the leader of `epoch`. Calls wait for the store and for
// submitters. Not thread-safe.
class SweepDriver {
 public:
  static absl::StatusOr<std::unique_ptr<SweepDriver>> Load(const SweepParts& parts, uint64_t epoch,
                                                           const std::string& id);

  // Takes the record of a trial.
  void NoteRecord(const RecordPtr& record);
  void NoteCancelled() { state_.NoteCancelled(); }

  // Does what is due, and returns when more will be, news aside. After an error it is not known
  // what has been stored, so the sweep must be loaded again.
  absl::StatusOr<absl::Time> Advance(absl::Time now);

  bool has_ended() const { return state_.sweep().shown().status().has_end_time(); }

 private:
  // An unfinished trial.
  struct Tracked {
    // Null if it has been removed.
    RecordPtr record;
    absl::Time next_read = absl::InfinitePast();
  };

  SweepDriver(const SweepParts& parts, uint64_t epoch, const StoredSweep& sweep, Record pattern);

  absl::Status LoadTrials();
  bool HasCurve(const Tracked& trial) const;
  void TakeNews(absl::Time now);
  void ReadCurves(const std::vector<int>& numbers, absl::Time now);
  absl::Status Save(absl::Time now);
  absl::Status StopTrials(absl::Time now);
  absl::Status CreateTrials(absl::Time now);
  absl::Status Create(int count, absl::Time now);
  Insertion DraftTrial(int number, const Assignment& values, absl::Time now) const;

  const SweepParts& parts_;
  const uint64_t epoch_;
  const SearchSpace space_;
  const bool stops_early_;
  SweepState state_;
  // Without its `sweep`.
  Record pattern_;
  // As last stored.
  std::string saved_sweep_;
  // By number.
  std::map<int, Tracked> tracked_;
  // Why curves cannot be read, or trials created, and when each is tried again.
  std::string curve_obstacle_;
  absl::Time curve_retry_ = absl::InfinitePast();
  std::string creation_obstacle_;
  absl::Time creation_retry_ = absl::InfinitePast();
};

}  // namespace slipway::experiment
