#include "services/experiment/scheduler/queue_state.h"

#include <utility>

#include "services/experiment/scheduler/policy/decide.h"

namespace slipway::experiment {

std::optional<v1::QueueWait> TargetState::Closure() const {
  v1::QueueWait wait;
  if (!exists) {
    wait.set_reason(v1::WAIT_REASON_TARGET_REMOVED);
  } else if (settings.paused()) {
    wait.set_reason(v1::WAIT_REASON_TARGET_PAUSED);
  } else if (outage) {
    wait.set_reason(v1::WAIT_REASON_TARGET_UNAVAILABLE);
    wait.set_error(*outage);
  } else {
    return std::nullopt;
  }
  return wait;
}

QueueState::QueueState(const std::vector<std::string>& targets, NamespaceLimits limits)
    : limits_(std::move(limits)) {
  for (const std::string& name : targets) targets_[name].exists = true;
}

const Job* QueueState::Apply(const QueueEntry& entry) {
  if (const Job* known = Find(entry.id())) Remove(*known);
  if (entry.state() == QueueEntry::GONE) return nullptr;
  auto made = std::make_unique<Job>(entry, ShapeOf(entry.demand()));
  Job& job = *made;
  jobs_.emplace(job.id, std::move(made));
  QueueOf(entry.target(), entry.name_space()).Add(job);
  CountSlot(job, 1);
  if (job.is_queued() && job.due != absl::InfiniteFuture()) timers_.emplace(job.due, &job);
  return &job;
}

void QueueState::Remove(const Job& job) {
  timers_.erase({job.due, &job});
  CountSlot(job, -1);
  auto& queues = targets_.at(job.queue->target()).snapshot.queues;
  const auto queue = queues.find(job.queue->name_space());
  queue->second.Remove(job);
  if (!queue->second.has_jobs() && !queue->second.is_configured()) queues.erase(queue);
  jobs_.erase(jobs_.find(job.id));
}

void QueueState::CountSlot(const Job& job, int change) {
  const std::string& name_space = job.queue->name_space();
  if (job.shape->demand.lacks_slot() || !targets_.at(job.queue->target()).exists) return;
  slots_[name_space] += change;
  if (slots_[name_space] == 0) slots_.erase(name_space);
}

void QueueState::ForgetJobs() {
  for (auto& [name, target] : targets_) {
    std::vector<QueueSettings> kept;
    for (const auto& [name_space, queue] : target.snapshot.queues) {
      if (queue.is_configured()) kept.push_back(queue.settings());
    }
    target.snapshot.queues.clear();
    for (const QueueSettings& settings : kept)
      QueueOf(name, settings.name_space()).Configure(settings);
  }
  timers_.clear();
  slots_.clear();
  jobs_.clear();
}

void QueueState::Configure(const std::vector<QueueSettings>& all) {
  for (const QueueSettings& settings : all) {
    TargetState& target = targets_[settings.target()];
    if (settings.name_space().empty()) {
      target.settings = settings;
      continue;
    }
    Queue& queue = QueueOf(settings.target(), settings.name_space());
    queue.Configure(settings);
    if (!queue.has_jobs() && !queue.is_configured()) {
      target.snapshot.queues.erase(settings.name_space());
    }
  }
}

Decision QueueState::DecideOn(TargetState& target, absl::Time now) {
  Snapshot& snapshot = target.snapshot;
  snapshot.is_closed = !target.has_capacity || target.Closure();
  snapshot.free_slots.clear();
  for (const auto& [name_space, queue] : snapshot.queues) {
    const std::optional<int> limit = limits_.Of(name_space).running;
    if (!limit) continue;
    const auto taken = slots_.find(name_space);
    snapshot.free_slots[name_space] =
        *limit - (taken == slots_.end() ? 0 : taken->second) - promised_slots_[name_space];
  }
  Decision decision = Decide(snapshot, now);
  for (const Decision::Admission& admission : decision.admissions) {
    const Job& job = *admission.job;
    if (job.shape->demand.lacks_slot()) ++promised_slots_[job.queue->name_space()];
  }
  target.findings = std::move(decision.findings);
  return decision;
}

const Job* QueueState::Find(std::string_view id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : found->second.get();
}

Queue& QueueState::QueueOf(const std::string& target, const std::string& name_space) {
  return targets_[target].snapshot.queues.try_emplace(name_space, target, name_space).first->second;
}

ShapePtr QueueState::ShapeOf(const std::string& demand) {
  if (const auto known = shapes_.find(demand); known != shapes_.end()) return known->second;
  constexpr size_t kFewShapes = 64;
  if (shapes_.size() > 2 * shapes_in_use_ + kFewShapes) {
    std::erase_if(shapes_, [](const auto& entry) { return entry.second.use_count() == 1; });
    shapes_in_use_ = shapes_.size();
  }
  Demand parsed;
  parsed.ParseFromString(demand);
  return shapes_[demand] = std::make_shared<const Shape>(std::move(parsed));
}

}  // namespace slipway::experiment
