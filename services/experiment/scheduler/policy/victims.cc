#include "services/experiment/scheduler/policy/victims.h"

#include <algorithm>
#include <map>
#include <set>

namespace slipway::experiment {
namespace {

using Candidates = std::vector<Candidate>;

// Bounds the search for younger victims.
constexpr size_t kMostExchanges = 1024;

bool IsYounger(const Candidate& one, const Candidate& other) {
  const Job& first = *one.holder->job;
  const Job& second = *other.holder->job;
  return std::tie(first.since, first.arrival) > std::tie(second.since, second.arrival);
}

void SetAll(const Candidates& candidates, bool stopped, const Trial& trial) {
  for (const Candidate& candidate : candidates) trial.set(*candidate.holder, stopped);
}

// Stops them in their order until that suffices, and then spares each that is not needed, the
// oldest first. It leaves none stopped.
Candidates TakeInOrder(const Candidates& candidates, const Trial& trial) {
  Candidates taken;
  for (auto next = candidates.begin(); next != candidates.end() && !trial.suffices(); ++next) {
    trial.set(*taken.emplace_back(*next).holder, true);
  }
  std::sort(taken.rbegin(), taken.rend(), IsYounger);
  Candidates needed;
  for (const Candidate& candidate : taken) {
    trial.set(*candidate.holder, false);
    if (!trial.suffices()) trial.set(*needed.emplace_back(candidate).holder, true);
  }
  SetAll(needed, false, trial);
  return needed;
}

// Puts the youngest job that will do in the place of each victim.
void ExchangeForYounger(const Candidates& youngest_first, Candidates& victims, const Trial& trial) {
  size_t tries = 0;
  for (Candidate& victim : victims) {
    trial.set(*victim.holder, false);
    for (const Candidate& other : youngest_first) {
      if (!IsYounger(other, victim) || ++tries > kMostExchanges) break;
      if (std::ranges::count(victims, other.holder, &Candidate::holder) > 0) continue;
      trial.set(*other.holder, true);
      if (trial.suffices()) victim = other;
      trial.set(*other.holder, false);
    }
    trial.set(*victim.holder, true);
  }
}

Candidates ChooseWithinTier(Candidates tier, const Trial& trial) {
  std::ranges::sort(tier, IsYounger);
  Candidates victims = TakeInOrder(tier, trial);
  if (victims.size() > 1) {
    Candidates largest_first = tier;
    std::ranges::stable_sort(largest_first, std::greater(), &Candidate::size);
    Candidates fewer = TakeInOrder(largest_first, trial);
    if (fewer.size() < victims.size()) victims = std::move(fewer);
  }
  SetAll(victims, true, trial);
  ExchangeForYounger(tier, victims, trial);
  return victims;
}

}  // namespace

std::optional<Candidates> ChooseVictims(Candidates candidates, const Trial& trial) {
  SetAll(candidates, true, trial);
  if (!trial.suffices()) {
    SetAll(candidates, false, trial);
    return std::nullopt;
  }
  std::map<std::pair<int, int>, Candidates, std::greater<>> tiers;
  for (Candidate& candidate : candidates) tiers[candidate.tier].push_back(std::move(candidate));
  Candidates victims;
  for (auto& [tier, members] : tiers) {
    SetAll(members, false, trial);
    const Candidates chosen = ChooseWithinTier(std::move(members), trial);
    victims.insert(victims.end(), chosen.begin(), chosen.end());
  }
  return victims;
}

void AvoidKnockOn(absl::FunctionRef<Candidates(const Job&)> prey_of, const Trial& trial,
                  Candidates& victims) {
  std::set<const Holder*> spared;
  for (size_t index = 0; index < victims.size();) {
    const Candidate victim = victims[index];
    Candidates prey = prey_of(*victim.holder->job);
    std::erase_if(prey, [&](const Candidate& one) {
      return spared.contains(one.holder) ||
             std::ranges::count(victims, one.holder, &Candidate::holder) > 0;
    });
    trial.set(*victim.holder, false);
    if (const auto instead = ChooseVictims(std::move(prey), trial)) {
      spared.insert(victim.holder);
      victims.erase(victims.begin() + static_cast<int>(index));
      for (const Candidate& one : *instead) victims.push_back({one.holder, victim.right});
    } else {
      trial.set(*victim.holder, true);
      ++index;
    }
  }
}

}  // namespace slipway::experiment
