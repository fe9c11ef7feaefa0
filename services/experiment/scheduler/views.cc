#include "services/experiment/scheduler/views.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "services/experiment/lifecycle/wait_explanation.h"
#include "services/experiment/scheduler/policy/shares.h"

namespace slipway::experiment {
namespace {

constexpr size_t kMostNamedHolders = 5;

Amounts AmountsIn(const std::map<std::string, Amounts>& all, const std::string& name_space) {
  const auto found = all.find(name_space);
  return found == all.end() ? Amounts() : found->second;
}

Amounts WithoutZeros(const Amounts& amounts) {
  Amounts rest;
  for (const auto& [name, amount] : amounts) {
    if (amount > 0) rest.Add(name, amount);
  }
  return rest;
}

int64_t PositionOf(const Snapshot& snapshot, const Job& job) {
  if (snapshot.is_shared()) return job.queue->CountBefore(job) + 1;
  int64_t position = 1;
  for (const auto& [name_space, queue] : snapshot.queues) position += queue.CountBefore(job);
  return position;
}

void AddHolders(const TargetFindings& findings, const Amounts& needed, MaySee may_see,
                v1::QueueWait& wait) {
  const auto add = [&](const std::string& name_space, const Amounts& held, bool outside) {
    if (!held.HasAnyOf(needed)) return;
    v1::Holding& holding = *wait.add_holders();
    holding.set_namespace_(name_space);
    holding.set_resources(WithoutZeros(held.Select(needed)).ToString());
    holding.set_outside(outside);
  };
  // Each with the negative of its greatest part in what is needed.
  std::vector<std::pair<double, const std::string*>> sizes;
  for (const auto& [name_space, held] : findings.held) {
    double size = 0;
    for (const auto& [name, amount] : needed) size = std::max(size, held[name] / amount);
    if (size > 0) sizes.emplace_back(-size, &name_space);
  }
  std::ranges::stable_sort(sizes, {}, [](const auto& entry) { return entry.first; });
  Amounts others;
  for (const auto& [size, name_space] : sizes) {
    const Amounts& held = findings.held.at(*name_space);
    if (wait.holders().size() < static_cast<int>(kMostNamedHolders) && may_see(*name_space)) {
      add(*name_space, held, false);
    } else {
      others.Add(held);
    }
  }
  add("", others, false);
  add("", findings.outside, true);
}

std::optional<v1::QueueWait> ReasonOf(const QueueState& state, const TargetState& target,
                                      const Job& job, MaySee may_see) {
  const std::string& name_space = job.queue->name_space();
  if (auto closure = ClosureOf(target, name_space)) return closure;
  v1::QueueWait wait;
  const auto found = target.findings.obstacles.find({name_space, job.shape});
  if (job.has_claim()) {
    wait.set_reason(v1::WAIT_REASON_PREEMPTING);
  } else if (found != target.findings.obstacles.end()) {
    const Obstacle& obstacle = found->second;
    wait.set_reason(obstacle.reason);
    wait.set_needed(obstacle.needed.ToString());
    wait.set_free(obstacle.free.ToString());
    wait.set_total(obstacle.total.ToString());
    if (obstacle.reason == v1::WAIT_REASON_MAX_RUNNING) {
      wait.set_max_running(state.limits().Of(name_space).running.value_or(0));
    } else if (obstacle.reason <= v1::WAIT_REASON_BEHIND) {
      AddHolders(target.findings, obstacle.needed, may_see, wait);
    }
  } else if (target.findings.cut_short.contains(name_space)) {
    wait.set_reason(v1::WAIT_REASON_BEHIND);
  } else {
    return std::nullopt;
  }
  return wait;
}

v1::QueuedJob DescribeJob(const Job& job) {
  v1::QueuedJob shown;
  shown.set_id(job.id);
  shown.set_priority(job.priority);
  shown.set_resources(job.shape->total.ToString());
  *shown.mutable_since() = ToProto(job.since);
  shown.set_borrowed(job.borrowed);
  return shown;
}

}  // namespace

std::optional<v1::QueueWait> ClosureOf(const TargetState& target, const std::string& name_space) {
  if (auto closure = target.Closure()) return closure;
  const auto queue = target.snapshot.queues.find(name_space);
  if (queue == target.snapshot.queues.end() || !queue->second.settings().paused()) {
    return std::nullopt;
  }
  v1::QueueWait wait;
  wait.set_reason(v1::WAIT_REASON_QUEUE_PAUSED);
  return wait;
}

std::optional<v1::QueueWait> WaitOf(const QueueState& state, const Job& job, MaySee may_see) {
  const TargetState& target = state.targets().at(job.queue->target());
  std::optional<v1::QueueWait> wait = ReasonOf(state, target, job, may_see);
  if (wait) wait->set_position(PositionOf(target.snapshot, job));
  return wait;
}

v1::Queue DescribeQueue(const QueueState& state, const Queue& queue, int job_limit,
                        MaySee may_see) {
  const TargetFindings& findings = state.targets().at(queue.target()).findings;
  const QueueSettings& settings = queue.settings();
  v1::Queue shown;
  shown.set_namespace_(queue.name_space());
  shown.set_target(queue.target());
  shown.set_guaranteed(settings.guaranteed());
  shown.set_limit(settings.limit());
  if (settings.has_weight()) shown.set_weight(settings.weight());
  if (settings.has_max_priority()) shown.set_max_priority(settings.max_priority());
  shown.set_paused(settings.paused());
  shown.set_held(AmountsIn(findings.held, queue.name_space()).ToString());
  shown.set_borrowed(AmountsIn(findings.borrowed, queue.name_space()).ToString());
  shown.set_waiting(queue.SumWaiting().ToString());
  shown.set_running_count(static_cast<int64_t>(queue.holders().size()));
  shown.set_waiting_count(queue.CountWaiting());

  std::vector<const Job*> running(std::min<size_t>(job_limit, queue.holders().size()));
  std::ranges::partial_sort_copy(queue.holders(), running, {}, &Job::since, &Job::since);
  for (const Job* job : running) *shown.add_running_jobs() = DescribeJob(*job);
  for (const Job* job : queue.FirstWaiting(job_limit)) {
    v1::QueuedJob& waiting = *shown.add_waiting_jobs() = DescribeJob(*job);
    if (auto wait = WaitOf(state, *job, may_see)) *waiting.mutable_wait() = *std::move(wait);
  }
  return shown;
}

v1::TargetLoad DescribeLoad(const std::string& name, const TargetState& target) {
  const TargetFindings& findings = target.findings;
  v1::TargetLoad load;
  load.set_name(name);
  load.set_capacity(findings.capacity.ToString());
  Amounts held;
  for (const auto& [name_space, amounts] : findings.held) held.Add(amounts);
  load.set_held(held.ToString());
  load.set_outside(WithoutZeros(findings.outside).ToString());
  load.set_paused(target.settings.paused());
  load.set_retired(target.settings.retired());
  Amounts bound = findings.capacity;
  if (target.snapshot.capacity.has_nodes()) bound = bound.Select(findings.guaranteed);
  if (const std::optional<v1::QueueWait> closure = target.Closure()) {
    load.set_message("its jobs are " + ExplainQueueWait(*closure, "", name));
  } else if (const Amounts over = Exceeding(findings.guaranteed, {}, bound); !over.empty()) {
    load.set_message(absl::StrCat("its queues are guaranteed ", over.Describe(), ", and it has ",
                                  bound.Select(over).Describe()));
  } else if (target.has_capacity && findings.capacity.empty() &&
             !target.snapshot.capacity.has_nodes()) {
    load.set_message(
        "its capacity is not known, so only limits hold jobs back; let its submitter list nodes, "
        "or "
        "give that --capacity");
  }
  return load;
}

}  // namespace slipway::experiment
