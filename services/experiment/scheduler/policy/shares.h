#pragma once

#include <map>
#include <span>
#include <vector>

#include "services/experiment/scheduler/policy/occupancy.h"

namespace slipway::experiment {

// The amounts of `request` for which `used` leaves no room within `bound`. A resource that `bound`
// does not name has none.
Amounts Exceeding(const Amounts& request, const Amounts& used, const Amounts& bound);

// A part of a queue's allowance, and the waiting jobs that it is kept for.
struct Allowance {
  Amounts Exceeding(const Amounts& request, const Amounts& used) const;
  Amounts Left(const Amounts& used) const;
  // Keeps later jobs from using up what this one waits for, if it can ever have it.
  void KeepFor(const Amounts& request, const Amounts& used);

  Amounts bound;
  Amounts kept;
};

// What one queue uses during a decision.
struct Account {
  const Queue* queue = nullptr;
  // In the queue's order.
  std::span<Holder> holders;
  Amounts held;
  // Without the jobs that are stopping, and with those that they stop for.
  Amounts staying;
  // The part of that which says `preemptible: false`.
  Amounts firm;
  Allowance limit;
  // It names every resource that any queue of the target is guaranteed.
  Allowance share;
  // Its bound is that of Shares::FirmAllowance.
  Allowance firm_share;
  int free_slots = 0;
};

// Marks which of the queue's holders borrow, or would with `newcomer` beside them.
void MarkBorrowers(const Account& account, const Job* newcomer = nullptr);

// The queues of a target, against their guarantees and each other.
class Shares {
 public:
  // Also marks which of the `holders` borrow.
  Shares(const Snapshot& snapshot, const Amounts& capacity, std::vector<Holder>& holders);

  Account& AccountOf(const Job& job) { return accounts_.at(job.queue->name_space()); }
  // By namespace.
  std::map<std::string, Account>& accounts() { return accounts_; }
  // The sum of the guarantees.
  const Amounts& guaranteed() const { return guaranteed_; }

  bool IsWithinGuarantee(const Job& job);
  // What its queue's firm jobs may hold: its guarantee, and what is nobody's and no other queue's
  // firm jobs have.
  Allowance& FirmAllowance(Account& account);
  // Its greatest fraction of any resource, beyond its guarantee, over its weight.
  double DominantShare(const Account& account) const;

  // Counts a job as staying, or with `times` of -1 as no longer.
  void AddStaying(const Job& job, double times = 1);

 private:
  const Amounts capacity_;
  Amounts guaranteed_;
  std::map<std::string, Account> accounts_;
};

}  // namespace slipway::experiment
