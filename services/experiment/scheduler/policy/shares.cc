#include "services/experiment/scheduler/policy/shares.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace slipway::experiment {

Amounts Exceeding(const Amounts& request, const Amounts& used, const Amounts& bound) {
  Amounts exceeding;
  for (const auto& [name, most] : bound) {
    if (request[name] > 0 && used[name] + request[name] > most) exceeding.Add(name, request[name]);
  }
  return exceeding;
}

Amounts Allowance::Exceeding(const Amounts& request, const Amounts& used) const {
  return experiment::Exceeding(request, {}, Left(used));
}

Amounts Allowance::Left(const Amounts& used) const {
  Amounts left;
  for (const auto& [name, most] : bound) left.Add(name, most - used[name] - kept[name]);
  return left;
}

void Allowance::KeepFor(const Amounts& request, const Amounts& used) {
  const Amounts left = Left(used);
  const auto is_not_kept_yet = [&](const Amounts::Entry& one) { return left[one.first] >= 0; };
  if (experiment::Exceeding(request, {}, bound).empty() &&
      std::ranges::any_of(Exceeding(request, used), is_not_kept_yet)) {
    kept.Add(request);
  }
}

Shares::Shares(const Snapshot& snapshot, const Amounts& capacity, std::vector<Holder>& holders)
    : capacity_(capacity) {
  for (const auto& [name_space, queue] : snapshot.queues) {
    for (const auto& [name, amount] : queue.guaranteed()) {
      if (amount > 0) guaranteed_.Add(name, amount);
    }
  }
  for (const auto& [name_space, queue] : snapshot.queues) {
    const auto slots = snapshot.free_slots.find(name_space);
    accounts_[name_space] = {.queue = &queue,
                             .limit = {queue.limit()},
                             .share = {queue.guaranteed().Select(guaranteed_)},
                             .free_slots = slots == snapshot.free_slots.end()
                                               ? std::numeric_limits<int>::max()
                                               : slots->second};
  }
  for (const Holder& holder : holders) {
    AccountOf(*holder.job).held.Add(holder.job->shape->total);
    if (!holder.is_stopping) AddStaying(*holder.job);
  }
  for (auto first = holders.begin(); first != holders.end();) {
    const auto end = std::find_if(first, holders.end(), [first](const Holder& other) {
      return other.job->queue != first->job->queue;
    });
    Account& account = AccountOf(*first->job);
    account.holders = {first, end};
    MarkBorrowers(account);
    first = end;
  }
}

// The guarantee goes to firm jobs, and then in the queue's order to each that still fits. So one
// that borrows would not be within the guarantee if it came again, and can take nothing back.
void MarkBorrowers(const Account& account, const Job* newcomer) {
  Amounts used = account.firm;
  const auto covers = [&](const Shape& shape) {
    const bool fits = Exceeding(shape.total, used, account.share.bound).empty();
    if (fits) used.Add(shape.total);
    return fits;
  };
  for (Holder& holder : account.holders) {
    if (newcomer != nullptr &&
        (newcomer->shape->is_firm() || InQueueOrder()(newcomer, holder.job))) {
      covers(*std::exchange(newcomer, nullptr)->shape);
    }
    const Shape& shape = *holder.job->shape;
    if (holder.is_stopping || !shape.total.HasAnyOf(account.share.bound)) continue;
    holder.is_protected = shape.is_firm() || covers(shape);
    holder.borrows = !holder.is_protected;
  }
}

bool Shares::IsWithinGuarantee(const Job& job) {
  const Account& account = AccountOf(job);
  return job.shape->total.HasAnyOf(guaranteed_) &&
         account.share.Exceeding(job.shape->total, account.staying).empty();
}

Allowance& Shares::FirmAllowance(Account& account) {
  account.firm_share.bound = account.share.bound;
  for (const auto& [name, all] : guaranteed_) {
    double unowned = capacity_[name] - all;
    for (const auto& [name_space, other] : accounts_) {
      if (&other != &account) unowned -= std::max(other.firm[name] - other.share.bound[name], 0.0);
    }
    account.firm_share.bound.Add(name, std::max(unowned, 0.0));
  }
  return account.firm_share;
}

double Shares::DominantShare(const Account& account) const {
  double share = 0;
  for (const auto& [name, amount] : account.staying) {
    if (capacity_[name] <= 0) continue;
    share = std::max(share, (amount - account.share.bound[name]) / capacity_[name]);
  }
  const QueueSettings& settings = account.queue->settings();
  return settings.has_weight() ? share / settings.weight() : share;
}

void Shares::AddStaying(const Job& job, double times) {
  Account& account = AccountOf(job);
  account.staying.Add(job.shape->total, times);
  if (job.shape->is_firm()) account.firm.Add(job.shape->total, times);
}

}  // namespace slipway::experiment
