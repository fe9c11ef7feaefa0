#pragma once

#include <map>
#include <string>
#include <vector>

#include "slipway/v1/spec.pb.h"

namespace slipway::experiment {

inline constexpr char kSweepLabel[] = "slipway.io/sweep";

using Assignment = std::map<std::string, std::string>;

// The values that each trial of a sweep gets: the same on every machine, and in every release.
class SearchSpace {
 public:
  // Takes a validated `sweep`.
  explicit SearchSpace(const v1::SweepSpec& sweep);

  int size() const { return size_; }

  // `number` is from 1.
  Assignment At(int number) const;

 private:
  std::map<std::string, v1::SweepParameter> parameters_;
  bool is_grid_;
  int seed_;
  int size_ = 1;
  // For a grid that is shuffled: the combination of each trial.
  std::vector<int> order_;
};

// A sweep's spec, less its `sweep`, as that of one trial.
v1::ExperimentSpec TrialSpec(v1::ExperimentSpec spec, const std::string& sweep_id, int number,
                             const Assignment& values);

}  // namespace slipway::experiment
