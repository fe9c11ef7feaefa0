#include "services/experiment/sweeps/rungs.h"

#include <algorithm>
#include <cmath>

namespace slipway::experiment {

double Rungs::StepOf(size_t rung) const {
  return first_step_ * std::pow(factor_, static_cast<double>(rung));
}

Rungs::Standing Rungs::Add(size_t rung, double value) {
  if (values_.size() <= rung) values_.resize(rung + 1);
  std::vector<double>& values = values_[rung];
  const auto added = values.insert(std::ranges::lower_bound(values, sign_ * value), sign_ * value);
  const size_t place = added - values.begin() + 1;
  return {place, values.size(), place <= std::max<size_t>(values.size() / factor_, 1)};
}

}  // namespace slipway::experiment
