#include "services/experiment/scheduler/policy/preemption_rules.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"

namespace slipway::experiment {
namespace {

// Among the victims in the job's own queue. Nothing, which is less than any, if there are none.
std::optional<int> HighestOwnPriority(const Job& job, const std::vector<Candidate>& victims) {
  std::optional<int> highest;
  for (const Candidate& victim : victims) {
    const Job& other = *victim.holder->job;
    if (other.queue == job.queue) highest = std::max(highest, std::optional(other.priority));
  }
  return highest;
}

}  // namespace

std::optional<std::vector<Candidate>> PreemptionRules::FindVictims(const Shortfall& shortfall) {
  if (shortfall.is_within_guarantee) return Search(shortfall, /*reclaims=*/true);
  const Job& job = shortfall.job;
  if (std::ranges::none_of(
          holders_, [&](const Holder& one) { return RightOver(job, one, false).has_value(); })) {
    return std::nullopt;
  }
  // It may push a job of its own queue out of the guarantee, and so leave that open to its victims.
  const Account& account = shares_.AccountOf(job);
  MarkBorrowers(account, &job);
  const absl::Cleanup unmark = [&account] { MarkBorrowers(account); };
  auto victims = Search(shortfall, /*reclaims=*/false);
  // It may get within the guarantee by stopping jobs of its own queue, and take the rest back.
  const Amounts& total = job.shape->total;
  if (total.HasAnyOf(shares_.guaranteed()) && Exceeding(total, {}, account.share.bound).empty()) {
    auto reclaimed = Search(shortfall, /*reclaims=*/true);
    if (reclaimed && (!victims || LeavesGuaranteeUnused(job, *victims) ||
                      HighestOwnPriority(job, *reclaimed) < HighestOwnPriority(job, *victims))) {
      victims = std::move(reclaimed);
    }
  }
  if (victims && victims->empty()) return std::nullopt;
  return victims;
}

bool PreemptionRules::LeavesGuaranteeUnused(const Job& job, const std::vector<Candidate>& victims) {
  const Account& account = shares_.AccountOf(job);
  const auto is_own = [&job](const Candidate& one) { return one.holder->job->queue == job.queue; };
  Amounts after = account.staying;
  after.Add(job.shape->total);
  for (const Candidate& victim : victims) {
    if (is_own(victim)) after.Add(victim.holder->job->shape->total, -1);
  }
  return std::ranges::any_of(victims, [&](const Candidate& one) {
    return is_own(one) &&
           Exceeding(one.holder->job->shape->total, after, account.share.bound).empty();
  });
}

std::optional<std::vector<Candidate>> PreemptionRules::Search(const Shortfall& shortfall,
                                                              bool reclaims) {
  const Job& job = shortfall.job;
  std::vector<Candidate> candidates = CandidatesFor(job, shortfall.lacking, reclaims);
  const Account& account = shares_.AccountOf(job);
  const Amounts& total = job.shape->total;
  Room room = shortfall.soon;
  Amounts staying = account.staying;
  const auto set = [&](const Holder& holder, bool stopped) {
    stopped ? room.Give(holder.layout) : room.Take(holder.layout);
    if (holder.job->queue == job.queue) staying.Add(holder.job->shape->total, stopped ? -1 : 1);
  };
  const auto suffices = [&] {
    return account.limit.Exceeding(total, staying).empty() &&
           (!reclaims || Exceeding(total, staying, account.share.bound).empty()) &&
           room.Fit(shortfall.need, shortfall.closed);
  };
  auto victims = ChooseVictims(std::move(candidates), {set, suffices});
  const auto prey_of = [&](const Job& victim) {
    return CandidatesFor(victim, shortfall.lacking, /*reclaims=*/false);
  };
  if (victims) AvoidKnockOn(prey_of, {set, suffices}, *victims);
  return victims;
}

std::vector<Candidate> PreemptionRules::CandidatesFor(const Job& job, const Amounts& lacking,
                                                      bool reclaims) const {
  std::vector<Candidate> candidates;
  for (Holder& holder : holders_) {
    const std::optional<Preemptor::Right> right = RightOver(job, holder, reclaims);
    if (!right) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{&holder, *right});
    candidate.tier = {holder.is_protected ? 1 : 0, holder.job->priority};
    for (const auto& [name, needed] : lacking) {
      candidate.size += std::min(holder.job->shape->total[name] / needed, 1.0);
    }
  }
  return candidates;
}

std::optional<Preemptor::Right> PreemptionRules::RightOver(const Job& job, const Holder& holder,
                                                           bool reclaims) const {
  const Job& other = *holder.job;
  if (holder.is_stopping || other.state != QueueEntry::ADMITTED) return std::nullopt;
  const bool is_own = other.queue == job.queue;
  if (reclaims && holder.borrows && !is_own) return Preemptor::SHARE;
  if (!other.shape->yields() || (holder.is_protected && !is_own)) return std::nullopt;
  if (job.priority > other.priority) return Preemptor::PRIORITY;
  const bool was_passed = other.backfilled && !holder.is_protected &&
                          (job.since < other.since || job.arrival < other.arrival);
  if (was_passed && (job.priority == other.priority || (is_shared_ && !is_own))) {
    return Preemptor::TURN;
  }
  return std::nullopt;
}

}  // namespace slipway::experiment
