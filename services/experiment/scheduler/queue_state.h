#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "services/experiment/scheduler/policy/decision.h"
#include "services/experiment/scheduler/policy/namespace_limits.h"
#include "services/experiment/scheduler/policy/snapshot.h"

namespace slipway::experiment {

// One target, as the scheduler knows it.
struct TargetState {
  // Why no job of it can be admitted whatever its queue, if that is so and is known.
  std::optional<v1::QueueWait> Closure() const;

  // False for one that only stored jobs or settings name.
  bool exists = false;
  QueueSettings settings;
  bool has_capacity = false;
  // Set once it has been without its capacity for a while. Empty if its submitter does not answer.
  std::optional<std::string> outage;
  Snapshot snapshot;
  // Of the last decision.
  TargetFindings findings;
};

// Every unfinished job in its queue, and the targets. It does no I/O and reads no clock.
class QueueState {
 public:
  QueueState(const std::vector<std::string>& targets, NamespaceLimits limits);

  // Puts the job in the place of what was known of it. Returns it, or null if it is gone.
  const Job* Apply(const QueueEntry& entry);
  void ForgetJobs();
  void Configure(const std::vector<QueueSettings>& all);

  // Has the policy decide on a target. Slots that it gives away count as taken for the targets
  // that follow, until the next call of CountSlots.
  Decision DecideOn(TargetState& target, absl::Time now);
  void CountSlots() { promised_slots_.clear(); }

  const Job* Find(std::string_view id) const;
  std::map<std::string, TargetState>& targets() { return targets_; }
  const std::map<std::string, TargetState>& targets() const { return targets_; }
  const NamespaceLimits& limits() const { return limits_; }
  bool empty() const { return jobs_.empty(); }
  // The queued jobs that have a time limit, by when it runs out.
  const std::set<std::pair<absl::Time, const Job*>>& timers() const { return timers_; }

 private:
  Queue& QueueOf(const std::string& target, const std::string& name_space);
  ShapePtr ShapeOf(const std::string& demand);
  void Remove(const Job& job);
  void CountSlot(const Job& job, int change);

  const NamespaceLimits limits_;
  std::map<std::string, TargetState> targets_;
  // The keys are the jobs' own ids.
  std::unordered_map<std::string_view, std::unique_ptr<Job>> jobs_;
  std::unordered_map<std::string, ShapePtr> shapes_;
  size_t shapes_in_use_ = 0;
  std::set<std::pair<absl::Time, const Job*>> timers_;
  // By namespace.
  std::map<std::string, int> slots_;
  std::map<std::string, int> promised_slots_;
};

}  // namespace slipway::experiment
