#pragma once

#include <cstdint>
#include <vector>

#include "slipway/v1/experiment.pb.h"

namespace slipway::experiment {

// A gRPC stub takes 4 MiB by default. One experiment, or one attempt, stays below this.
inline constexpr int64_t kMaxShownBytes = 3 << 20;
// A page of several ends before it passes this.
inline constexpr int64_t kFullPageBytes = 1 << 20;

// An ended attempt without its replicas and log lines, and with short texts.
v1::Attempt Summarize(v1::Attempt attempt);

// Empties the messages of its replicas, the last first, until `attempt` is no larger than `bytes`.
void FitAttempt(v1::Attempt& attempt, int64_t bytes);

// Drops what `view` leaves out.
void ReduceTo(v1::View view, v1::Experiment& experiment);
inline bool IsFull(v1::View view) { return view <= v1::VIEW_FULL; }

// Puts an experiment together as callers see it: with every attempt, in a bounded size. Attempts
// come newest first. They are whole for 1 MiB, then summaries, and at last only their numbers.
class ExperimentView {
 public:
  // Takes in the attempts that `experiment` holds, which are its latest.
  explicit ExperimentView(v1::Experiment experiment);

  // The number of the attempt to add next. Zero once no more is wanted.
  int wanted() const { return room_ > 0 ? next_ : 0; }
  // A larger attempt would be summarised.
  int64_t room_for_whole() const { return room_for_whole_; }

  // Takes the wanted attempt, or its summary.
  void Add(v1::Attempt attempt);

  v1::Experiment Finish() &&;

 private:
  v1::Experiment experiment_;
  std::vector<v1::Attempt> newest_first_;
  int next_ = 0;
  int64_t room_ = 0;
  int64_t room_for_whole_ = 0;
};

}  // namespace slipway::experiment
