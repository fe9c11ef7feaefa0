#pragma once

#include <cstddef>
#include <vector>

#include "slipway/v1/spec.pb.h"

namespace slipway::experiment {

// ASHA in the form that stops trials, and so needs no checkpoints. No trial waits for another, and
// no decision is revisited.
class Rungs {
 public:
  Rungs(const v1::EarlyStopping& settings, bool maximizes)
      : first_step_(settings.min_step()),
        factor_(settings.reduction_factor()),
        sign_(maximizes ? -1 : 1) {}

  // `rung` is from 0.
  double StepOf(size_t rung) const;

  struct Standing {
    // From 1, and the best of those with an equal value.
    size_t place = 0;
    size_t count = 0;
    bool goes_on = false;
  };

  // Adds a trial's value, which is not NaN, to a rung for good.
  Standing Add(size_t rung, double value);

 private:
  double first_step_;
  int factor_;
  double sign_;
  // For each rung, times the sign and so the best first.
  std::vector<std::vector<double>> values_;
};

}  // namespace slipway::experiment
