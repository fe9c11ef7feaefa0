#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "services/experiment/scheduler/policy/occupancy.h"

namespace slipway::experiment {

// A job that another may preempt.
struct Candidate {
  Holder* holder = nullptr;
  Preemptor::Right right = Preemptor::PRIORITY;
  // One of a higher tier is taken only if all those of lower tiers would not do in its place. So a
  // victim gains nothing by preempting in its turn.
  std::pair<int, int> tier;
  // How much it has of what is short.
  double size = 0;
};

// The state of a target with some candidates stopped, on paper.
struct Trial {
  absl::FunctionRef<void(const Holder&, bool stopped)> set;
  absl::FunctionRef<bool()> suffices;
};

// The fewest and youngest candidates that suffice, which it leaves stopped in `trial`. Nothing if
// all of them would not. The count is the least where one resource of one pool is short, and
// otherwise no victim could be spared.
std::optional<std::vector<Candidate>> ChooseVictims(std::vector<Candidate> candidates,
                                                    const Trial& trial);

// Spares each victim that would preempt others in its turn, and stops those at once. `prey_of`
// gives the jobs that one may preempt.
void AvoidKnockOn(absl::FunctionRef<std::vector<Candidate>(const Job&)> prey_of, const Trial& trial,
                  std::vector<Candidate>& victims);

}  // namespace slipway::experiment
