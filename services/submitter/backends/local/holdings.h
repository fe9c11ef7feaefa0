#pragma once

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "services/submitter/backends/local/quantities.h"

namespace slipway::submitter::local {

// What attempts hold of the machine. The queue admits only what fits beside the jobs that it knows,
// and this also counts those that it does not, as after a restore.
class Holdings {
 public:
  explicit Holdings(const Quantities& capacity) : capacity_(capacity) {}

  // Demand beyond the capacity counts as all of it.
  void Add(const Quantities& demand, int times = 1) {
    for (int resource = 0; resource < kResourceCount; ++resource) {
      held_[resource] += times * std::min(demand[resource], capacity_[resource]);
    }
  }

  // Why a job does not fit. Empty if it does.
  std::string Shortage(const Quantities& demand) const {
    Quantities needed = {};
    for (int resource = 0; resource < kResourceCount; ++resource) {
      const int64_t wanted = std::min(demand[resource], capacity_[resource]);
      if (held_[resource] + wanted > capacity_[resource]) needed[resource] = wanted;
    }
    Amounts lacking;
    for (const auto& [name, amount] : ToAmounts(needed)) {
      if (amount > 0) lacking.Add(name, amount);
    }
    if (lacking.empty()) return "";
    return absl::StrCat("waiting for ", lacking.DescribeNames(), ": the job needs ",
                        lacking.Describe(), ", and other jobs hold too much of this machine's ",
                        ToAmounts(capacity_).Select(lacking).Describe());
  }

  const Quantities& held() const { return held_; }

 private:
  const Quantities capacity_;
  Quantities held_ = {};
};

}  // namespace slipway::submitter::local
