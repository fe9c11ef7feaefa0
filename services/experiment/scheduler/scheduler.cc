#include "services/experiment/scheduler/scheduler.h"

#include <prometheus/histogram.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "common/base/log.h"
#include "services/experiment/lifecycle/admission.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/model/queue_entry.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/scheduler/demand_report.h"
#include "services/experiment/scheduler/views.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kRestAfterFailure = absl::Seconds(1);
// A decision that takes longer is followed by a rest, in which callers can read the queues.
constexpr absl::Duration kQuickDecision = absl::Milliseconds(1);
constexpr absl::Duration kMetricsInterval = absl::Seconds(1);
// Decisions wait behind these in the store.
constexpr int kMostReasonsUnderWay = 128;
constexpr int kMostTimersAtOnce = 256;
// In each queue. Those further back say so only to a caller who asks.
constexpr int kMostToldOfClosure = 1000;

std::vector<std::string> NamesOf(const std::map<std::string, CapacityFeed*>& feeds) {
  std::vector<std::string> names;
  names.reserve(feeds.size());
  for (const auto& [name, feed] : feeds) names.push_back(name);
  return names;
}

bool HasWaitingJobs(const TargetState& target) {
  return std::ranges::any_of(target.snapshot.queues,
                             [](const auto& entry) { return entry.second.CountWaiting() > 0; });
}

// Whether its record lacks a reason, or has missed that its queue was closed or opened.
bool HasStaleReason(const QueueState& state, const Job& job) {
  const auto closure = ClosureOf(state.targets().at(job.queue->target()), job.queue->name_space());
  if (closure) return closure->reason() != job.told;
  return job.told == v1::WAIT_REASON_UNSPECIFIED || job.told >= v1::WAIT_REASON_QUEUE_PAUSED;
}

// As all who can read the job's record may know it.
std::optional<v1::QueueWait> WaitToStore(const QueueState& state, const Job& job) {
  return WaitOf(state, job,
                [&job](const std::string& other) { return other == job.queue->name_space(); });
}

}  // namespace

Scheduler::Scheduler(Store& store, LeaderElector& elector,
                     const std::map<std::string, CapacityFeed*>& feeds,
                     prometheus::Registry& metrics, Options options)
    : store_(store),
      outage_grace_(options.outage_grace),
      state_(NamesOf(feeds), std::move(options.limits)),
      metrics_(metrics) {
  for (const auto& [name, feed] : feeds) connections_[name].feed = feed;
  QueueFollower follower;
  follower.reset = [this] {
    const MutexLock lock(mutex_);
    TakeInChanges();
    state_.ForgetJobs();
    untold_.clear();
  };
  follower.loaded = [this](const std::vector<QueueEntry>& entries) {
    const MutexLock lock(mutex_);
    for (const QueueEntry& entry : entries) Apply(entry);
    Wake();
  };
  follower.changed = [this](const RecordPtr& record) { OnChanged(record); };
  follower.configured = [this](const std::vector<QueueSettings>& all) {
    const MutexLock lock(mutex_);
    state_.Configure(all);
    findings_are_stale_ = closures_changed_ = true;
    Wake();
  };
  store.FollowQueues(std::move(follower));
  elector.Subscribe(
      {.elected = [this](const Leadership& lead, const auto&) { SetEpoch(lead.epoch); },
       .deposed = [this] { SetEpoch(0); }});
}

void Scheduler::Start() {
  const MutexLock lock(mutex_);
  for (auto& [key, connection] : connections_) {
    connection.lost_at = loop_.Now();
    connection.feed->Start({.changed = std::bind_front(&Scheduler::OnCapacity, this, key),
                            .disconnected = std::bind_front(&Scheduler::OnDisconnect, this, key)});
  }
  Wake();
  loop_.Start();
}

void Scheduler::Stop() {
  loop_.Stop();
  std::vector<CapacityFeed*> feeds;
  {
    const MutexLock lock(mutex_);
    for (const auto& [name, connection] : connections_) feeds.push_back(connection.feed);
  }
  for (CapacityFeed* feed : feeds) feed->Stop();
}

OperationHandle Scheduler::AdmitWithInsert(Insertion& insertion) {
  // A namespace's limits, and dependencies, are settled only by the insert.
  const Record& record = insertion.record;
  if (insertion.admit || !record.experiment().status().dependencies().empty()) return nullptr;
  const MutexLock lock(mutex_);
  if (epoch_ == 0 || woken_ || decisions_under_way_ > 0) return nullptr;
  TakeInChanges();
  TargetState& target = state_.targets().at(record.target());
  if (!target.has_capacity || HasWaitingJobs(target)) return nullptr;

  QueueEntry entry = QueueEntryOf(record);
  entry.set_arrival(std::numeric_limits<int64_t>::max());
  const Job* job = state_.Apply(entry);
  const Decision decision = state_.DecideOn(target, loop_.Now());
  const bool is_admitted = decision.admissions.size() == 1 && decision.claims.empty() &&
                           decision.preemptions.empty() && decision.borrowing.empty();
  if (is_admitted) {
    const Decision::Admission& admission = decision.admissions.front();
    insertion.leave_queue = [decided_in = epoch_,
                             terms = Terms{admission.borrowed, admission.passing},
                             &queue_time = metrics_.QueueTimeOf(*job->queue)](
                                uint64_t epoch, Record& inserted, Change& change) {
      if (epoch != decided_in) return;
      std::ranges::move(Admit(inserted, terms, absl::Now()).events,
                        std::back_inserter(change.events));
      queue_time.Observe(0);
    };
  }
  entry.set_state(QueueEntry::GONE);
  Apply(entry);
  if (!is_admitted) return nullptr;
  ++decisions_under_way_;
  return OperationHandle(this, [this](void*) {
    if (--decisions_under_way_ == 0) Wake();
  });
}

void Scheduler::SetEpoch(uint64_t epoch) {
  const MutexLock lock(mutex_);
  epoch_ = epoch;
  closures_changed_ = true;
  for (auto& [name, connection] : connections_) connection.demand.reset();
  Wake();
}

void Scheduler::OnChanged(const RecordPtr& record) {
  const MutexLock lock(changes_mutex_);
  changes_.push_back(record);
  if (IsQueued(*record)) busy_ = true;
  Wake();
}

void Scheduler::OnCapacity(const std::string& name, internal::v1::WatchCapacityResponse change,
                           bool is_first) {
  const MutexLock lock(mutex_);
  TargetState& target = state_.targets().at(name);
  Connection& connection = connections_.at(name);
  Snapshot& snapshot = target.snapshot;
  if (is_first) {
    snapshot.nodes.clear();
    connection.demand.reset();
  }
  for (const std::string& gone : change.removed_nodes()) snapshot.nodes.erase(gone);
  for (internal::v1::Node& node : *change.mutable_nodes()) {
    const std::string key = node.name();
    snapshot.nodes.insert_or_assign(key, Node(std::move(node)));
  }
  snapshot.capacity = change.capacity();
  connection.error = snapshot.capacity.trouble();
  if (std::exchange(target.has_capacity, connection.error.empty()))
    connection.lost_at = loop_.Now();
  findings_are_stale_ = true;
  NoteOutages(loop_.Now());
  Wake();
}

void Scheduler::OnDisconnect(const std::string& name, const absl::Status& status) {
  const MutexLock lock(mutex_);
  Connection& connection = connections_.at(name);
  if (std::exchange(state_.targets().at(name).has_capacity, false))
    connection.lost_at = loop_.Now();
  connection.error = absl::IsUnavailable(status) ? "" : std::string(status.message());
  Wake();
}

void Scheduler::Wake() {
  if (!woken_.exchange(true)) loop_.Post([this] { OnWoken(); });
}

void Scheduler::OnWoken() {
  const absl::Time now = loop_.Now();
  if (write_failed_.exchange(false)) {
    rest_until_ = now + kRestAfterFailure;
    const MutexLock lock(mutex_);
    closures_changed_ = true;
  }
  // The clock may have been set back.
  if (const absl::Duration rest = rest_until_ - now;
      rest > absl::ZeroDuration() && rest < absl::Minutes(1)) {
    timer_ = loop_.After(rest, [this] { OnWoken(); });
    return;
  }
  woken_ = false;
  // A commit is announced before its writer hears of it, so what this lets pass is in `changes_`.
  const MutexLock lock(mutex_);
  if (decisions_under_way_ > 0) return;
  TakeInChanges();
  absl::Time due = NoteOutages(now);
  due = std::min(due, DecideAll(now));
  if (epoch_ != 0) {
    due = std::min(due, FireTimers(now));
    if (std::exchange(closures_changed_, false)) FindStaleReasons();
    TellReasons();
  }
  const absl::Duration took = loop_.Now() - now;
  metrics_.CountDecision(took);
  rest_until_ = took > kQuickDecision ? now + 2 * took : absl::InfinitePast();
  timer_ = due == absl::InfiniteFuture() ? nullptr : loop_.After(due - now, [this] { Wake(); });
  if (!metrics_timer_) metrics_timer_ = loop_.After(kMetricsInterval, [this] { ShowMetrics(); });
}

void Scheduler::ShowMetrics() {
  const MutexLock lock(mutex_);
  metrics_.Show(epoch_ == 0 ? nullptr : &state_, loop_.Now());
  metrics_timer_ =
      state_.empty() ? nullptr : loop_.After(kMetricsInterval, [this] { ShowMetrics(); });
}

void Scheduler::TakeInChanges() {
  std::vector<RecordPtr> changes;
  {
    const MutexLock lock(changes_mutex_);
    changes.swap(changes_);
  }
  for (const RecordPtr& record : changes) {
    QueueEntry entry = QueueEntryOf(*record);
    // A tombstone has no more events, so only the leader would hear of its end.
    if (record->deleted() && epoch_ == 0) entry.set_state(QueueEntry::GONE);
    Apply(entry);
  }
}

void Scheduler::Apply(const QueueEntry& entry) {
  const Job* job = state_.Apply(entry);
  findings_are_stale_ = true;
  busy_ = !state_.empty();
  if (epoch_ != 0 && job != nullptr && job->is_queued() &&
      job->told == v1::WAIT_REASON_UNSPECIFIED) {
    untold_.push_back(job->id);
  }
}

void Scheduler::RefreshFindings() {
  if (!std::exchange(findings_are_stale_, false)) return;
  state_.CountSlots();
  for (auto& [name, target] : state_.targets()) state_.DecideOn(target, loop_.Now());
}

absl::Time Scheduler::NoteOutages(absl::Time now) {
  absl::Time due = absl::InfiniteFuture();
  for (const auto& [name, connection] : connections_) {
    TargetState& target = state_.targets().at(name);
    std::optional<std::string> outage;
    if (!target.has_capacity && now >= connection.lost_at + outage_grace_) {
      outage = connection.error;
    } else if (!target.has_capacity) {
      due = std::min(due, connection.lost_at + outage_grace_);
    }
    closures_changed_ |= outage.has_value() != target.outage.has_value();
    target.outage = std::move(outage);
  }
  return due;
}

absl::Time Scheduler::DecideAll(absl::Time now) {
  // Targets take turns at going first, since they share the namespaces' slots.
  std::vector<std::pair<uint64_t, const std::string*>> turns;
  turns.reserve(connections_.size());
  for (const auto& [name, connection] : connections_)
    turns.emplace_back(connection.last_served, &name);
  std::ranges::sort(turns);
  state_.CountSlots();
  findings_are_stale_ = false;
  absl::Time due = absl::InfiniteFuture();
  for (const auto& [last_served, name] : turns) {
    TargetState& target = state_.targets().at(*name);
    Connection& connection = connections_.at(*name);
    const Decision decision = state_.DecideOn(target, now);
    due = std::min(due, decision.expiry);
    if (epoch_ == 0) continue;
    if (!decision.admissions.empty()) connection.last_served = ++decisions_;
    CarryOut(decision, now);
    if (!target.has_capacity || !target.snapshot.capacity.wants_demand()) continue;
    internal::v1::ShowDemandRequest demand = ReportDemand(target.findings);
    if (std::string bytes = demand.SerializeAsString(); bytes != connection.demand) {
      connection.demand = std::move(bytes);
      connection.feed->ShowDemand(std::move(demand));
    }
  }
  return due;
}

// Claims go first: a leader that follows this one must know whom the victims make room for.
void Scheduler::CarryOut(const Decision& decision, absl::Time now) {
  for (const auto& [job, has_claim] : decision.claims) {
    Write(*job, decisions_under_way_,
          [value = has_claim](Record& record) { return SetClaim(record, value, absl::Now()); });
  }
  for (const Decision::Preemption& preemption : decision.preemptions) {
    Preemptor preemptor;
    preemptor.set_experiment_id(preemption.preemptor->id);
    preemptor.set_name_space(preemption.preemptor->queue->name_space());
    preemptor.set_right(preemption.right);
    log::Info("preempting",
              {{"experiment", preemption.victim->id}, {"for", preemption.preemptor->id}});
    metrics_.CountPreemption(*preemption.victim);
    Write(*preemption.victim, decisions_under_way_,
          [preemptor](Record& record) { return Preempt(record, preemptor, absl::Now()); });
  }
  for (const Decision::Admission& admission : decision.admissions) {
    metrics_.CountAdmission(*admission.job, now);
    Write(*admission.job, decisions_under_way_,
          [terms = Terms{admission.borrowed, admission.passing}](Record& record) {
            return Admit(record, terms, absl::Now());
          });
  }
  for (const auto& [job, borrows] : decision.borrowing) {
    Write(*job, decisions_under_way_,
          [value = borrows](Record& record) { return SetBorrowed(record, value, absl::Now()); });
  }
}

absl::Time Scheduler::FireTimers(absl::Time now) {
  int fired = 0;
  for (const auto& [due, job] : state_.timers()) {
    if (due > now) return due;
    if (++fired > kMostTimersAtOnce) break;
    // Its last words are why it waits now.
    Write(*job, decisions_under_way_, [wait = WaitToStore(state_, *job)](Record& record) {
      if (wait && IsQueued(record)) *record.mutable_wait() = *wait;
      return Tick(record, absl::Now());
    });
  }
  return absl::InfiniteFuture();
}

void Scheduler::FindStaleReasons() {
  untold_.clear();
  for (const auto& [name, target] : state_.targets()) {
    for (const auto& [name_space, queue] : target.snapshot.queues) {
      int place = 0;
      for (const Job* job : queue.FirstWaiting(queue.CountWaiting())) {
        // The record of a job on a removed target must know, to leave its namespace's count.
        const bool matters = ++place <= kMostToldOfClosure || !target.exists ||
                             job->told == v1::WAIT_REASON_TARGET_REMOVED ||
                             job->told == v1::WAIT_REASON_UNSPECIFIED;
        if (matters && HasStaleReason(state_, *job)) untold_.push_back(job->id);
      }
    }
  }
}

// A job is told once, so that its watchers hear of the wait. Later reasons cost no write.
void Scheduler::TellReasons() {
  constexpr size_t kMostLookedAt = 1024;
  const size_t count = std::min(untold_.size(), kMostLookedAt);
  bool has_progress = false;
  for (size_t left = count; left > 0 && reasons_under_way_ < kMostReasonsUnderWay; --left) {
    const Job* job = state_.Find(untold_.front());
    untold_.pop_front();
    if (job == nullptr || !job->is_queued() || !HasStaleReason(state_, *job)) {
      has_progress = true;
    } else if (std::optional<v1::QueueWait> wait = WaitToStore(state_, *job)) {
      Write(*job, reasons_under_way_, [wait = *std::move(wait), told = job->told](Record& record) {
        return record.wait().reason() == told ? NoteWait(record, wait, absl::Now()) : Change();
      });
    } else {
      untold_.push_back(job->id);
    }
  }
  if (has_progress && count == kMostLookedAt) Wake();
}

void Scheduler::Write(const Job& job, std::atomic<int>& under_way,
                      std::function<Change(Record&)> change) {
  ++under_way;
  store_.MutateAsLeader(
      epoch_, job.id,
      [seen = Version{job.attempt, job.revision}, change = std::move(change)](Record& record) {
        return VersionOf(record) == seen ? change(record) : Change();
      },
      [this, &under_way](const absl::StatusOr<RecordPtr>& result) {
        if (!result.ok() && !absl::IsNotFound(result.status())) write_failed_ = true;
        if (--under_way == 0) Wake();
      });
}

}  // namespace slipway::experiment
