#include "services/submitter/core/core.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/base/trace_context.h"
#include "services/submitter/core/log_tail.h"

namespace slipway::submitter {
namespace {

constexpr absl::Duration kLedgerRetry = absl::Seconds(1);
constexpr absl::Duration kPulse = absl::Milliseconds(200);
constexpr int kEveryAttempt = std::numeric_limits<int>::max();

absl::Status ShuttingDown() { return absl::UnavailableError("the submitter is shutting down"); }

// A purge names every attempt. An order of no kind names none.
AttemptKey SubjectOf(const internal::v1::Order& order) {
  if (order.has_start()) return {order.start().experiment_id(), order.start().attempt()};
  if (order.has_purge_experiment_id()) return {order.purge_experiment_id(), kEveryAttempt};
  const internal::v1::AttemptId& id = order.has_stop() ? order.stop() : order.release();
  return {id.experiment_id(), id.attempt()};
}

}  // namespace

Core::Core(Parts parts)
    : parts_(std::move(parts)),
      metrics_(parts_.metrics),
      monitor_({parts_.loop, parts_.backend, parts_.logs, parts_.read_curves,
                std::bind_front(&Core::Find, this), std::bind_front(&Core::Reconsider, this)}) {}

absl::Status Core::Resume() {
  metrics_.ShowRestored(parts_.ledger.AnyWasRestored());
  // Read in full first, because launching may write.
  std::vector<Ledger::Entry> unended;
  RETURN_IF_ERROR(parts_.ledger.ForEachEntry([&](Ledger::Entry entry) {
    if (entry.end) {
      cache_.Post(*std::move(entry.end));
    } else {
      unended.push_back(std::move(entry));
    }
  }));
  for (Ledger::Entry& entry : unended) Launch(std::move(entry), /*resumed=*/true);
  parts_.backend.FinishResuming({});
  ASSIGN_OR_RETURN(const auto purges, parts_.ledger.UnfinishedPurges());
  for (const std::string& experiment_id : purges) Purge(experiment_id);
  Settle();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Ledger::Effect>> Core::Accept(
    const internal::v1::Leader& leader,
    const google::protobuf::RepeatedPtrField<internal::v1::Order>& orders) {
  const uint64_t epoch = parts_.ledger.epoch();
  auto effects = parts_.ledger.Accept(leader, orders);
  const absl::Status& status = effects.status();
  if (!status.ok() && !absl::IsAborted(status) && !absl::IsFailedPrecondition(status)) {
    metrics_.CountLedgerFailure();
  }
  if (parts_.ledger.epoch() > epoch) {
    cache_.EndStreams(absl::AbortedError("a later leader has taken over"));
    metrics_.ShowRestored(parts_.ledger.AnyWasRestored());
    if (parts_.ledger.WasRestored(leader.installation_id())) {
      log::Warning("the store was once restored from a backup, so orphans are not collected");
    }
  }
  return effects;
}

absl::StatusOr<internal::v1::ApplyOrdersResponse> Core::Apply(
    const internal::v1::ApplyOrdersRequest& request) {
  for (const internal::v1::Order& order : request.orders())
    RETURN_IF_ERROR(CheckKey(SubjectOf(order)));
  ASSIGN_OR_RETURN(const auto effects, Accept(request.leader(), request.orders()));
  internal::v1::ApplyOrdersResponse response;
  auto next_effect = effects.begin();
  for (const internal::v1::Order& order : request.orders()) {
    const AttemptKey key = SubjectOf(order);
    switch (*next_effect++) {
      case Ledger::Effect::kNew:
        if (order.has_start()) Launch({.plan = order.start()}, /*resumed=*/false);
        if (order.has_stop())
          cache_.Post(EndedUnlaunched(key, {internal::v1::ATTEMPT_STATE_STOPPED}));
        parts_.on_stage_changed(key.experiment_id);
        break;
      case Ledger::Effect::kHeld:
        if (order.has_stop()) Stop(key);
        cache_.RepeatEnd(key);
        break;
      case Ledger::Effect::kOvertaken: {
        internal::v1::AttemptId& overtaken = *response.add_overtaken();
        overtaken.set_experiment_id(key.experiment_id);
        overtaken.set_attempt(key.attempt);
        break;
      }
      case Ledger::Effect::kDone:
        cache_.Release(key);
        if (order.has_purge_experiment_id()) Purge(key.experiment_id);
        break;
    }
  }
  Settle();
  return response;
}

void Core::Launch(Ledger::Entry entry, bool resumed) {
  const AttemptKey key{entry.plan.experiment_id(), entry.plan.attempt()};
  if (const TraceContext trace{entry.plan.traceparent()}; !resumed && !trace.parent.empty()) {
    log::Info("launching", {{"experiment", key.experiment_id},
                            {"attempt", key.attempt},
                            {"trace_id", trace.trace_id()}});
  }
  absl::StatusOr<Job> resolved = Job::FromPlan(std::move(entry.plan));
  if (!resolved.ok()) {
    Reject(key, resolved.status());
    return;
  }
  const Progress& progress = entry.progress;
  History history{.resumed = resumed,
                  .memo = progress.memo,
                  .replicas = {progress.replicas.begin(), progress.replicas.end()},
                  .adopt_only = progress.verdict || entry.stop_ordered};
  const auto job = std::make_shared<const Job>(*std::move(resolved));
  Attempt attempt(job, std::move(entry.progress), parts_.finish_grace);
  if (entry.stop_ordered) attempt.OrderStop();
  if (resumed) attempt.AllowLogsToCatchUp(parts_.loop.Now());
  cache_.Post(attempt.Observe());
  open_.emplace(key, Open{std::move(attempt)});
  touched_.insert(key);
  parts_.backend.Launch(job, std::move(history));
}

// One bad plan must not fail its batch, which would then be sent again for ever.
void Core::Reject(const AttemptKey& key, const absl::Status& why) {
  internal::v1::AttemptObservation end = EndedUnlaunched(
      key, {internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_REJECTED, std::string(why.message())});
  // If this fails, the next process rejects the plan again.
  if (!parts_.ledger.Save({}, {&end}).ok()) metrics_.CountLedgerFailure();
  cache_.Post(std::move(end));
}

void Core::Stop(const AttemptKey& key) {
  const auto found = open_.find(key);
  if (found == open_.end()) return;
  found->second.attempt.OrderStop();
  touched_.insert(key);
}

void Core::Purge(const std::string& experiment_id) {
  for (auto entry = open_.lower_bound({experiment_id, 0});
       entry != open_.end() && entry->first.experiment_id == experiment_id; ++entry) {
    Stop(entry->first);
  }
  purges_.emplace(experiment_id);
  PurgeIfIdle(experiment_id);
}

void Core::PurgeIfIdle(const std::string& experiment_id) {
  const auto first = open_.lower_bound({experiment_id, 0});
  if (first != open_.end() && first->first.experiment_id == experiment_id) return;
  const auto purge = purges_.extract(experiment_id);
  if (purge.empty()) return;
  parts_.on_purged(experiment_id);
  parts_.cleanup_loop.Post([this, experiment_id] {
    absl::Status status = parts_.logs.Remove(experiment_id);
    status.Update(parts_.backend.Purge(experiment_id));
    parts_.loop.Post([this, experiment_id, status]() mutable {
      if (status.ok()) status = parts_.ledger.FinishPurge(experiment_id);
      if (status.ok()) {
        cache_.Release({experiment_id, kEveryAttempt});
        metrics_.ShowAttempts(cache_);
      } else {
        log::Warning("cannot remove an experiment's files; the next start tries again",
                     {{"experiment", experiment_id}, {"error", status}});
      }
    });
  });
}

absl::StatusOr<std::unique_ptr<Source<internal::v1::ObserveAttemptsResponse>>> Core::Observe(
    const internal::v1::Leader& leader, Wake wake) {
  if (closed_) return ShuttingDown();
  RETURN_IF_ERROR(Accept(leader).status());
  shown_to_leader_.clear();
  for (const auto& [key, open] : open_) {
    if (open.attempt.job()->plan.installation_id() == leader.installation_id())
      shown_to_leader_.push_back(key);
  }
  return cache_.Open(std::move(wake));
}

absl::Status Core::CollectOrphans(const internal::v1::CollectOrphansRequest& request) {
  const std::string& installation_id = request.leader().installation_id();
  if (installation_id.empty()) {
    return absl::InvalidArgumentError("leader.installation_id: is required");
  }
  RETURN_IF_ERROR(Accept(request.leader()).status());
  if (parts_.ledger.WasRestored(installation_id)) return absl::OkStatus();
  const std::set<std::string> live(request.experiment_ids().begin(),
                                   request.experiment_ids().end());
  // These were ended or deleted while the store did not have this target.
  for (const AttemptKey& key : std::exchange(shown_to_leader_, {})) {
    if (!live.contains(key.experiment_id)) Stop(key);
  }
  Settle();
  parts_.backend.CollectOrphans(installation_id, live);
  return absl::OkStatus();
}

absl::StatusOr<AttemptStage> Core::StageOf(const AttemptKey& key) {
  const auto found = open_.find(key);
  if (found == open_.end()) {
    ASSIGN_OR_RETURN(const int mark, parts_.ledger.Mark(key.experiment_id));
    return AttemptStage{key.attempt <= mark ? AttemptStage::kEnded : AttemptStage::kNotOrdered};
  }
  AttemptStage standing{AttemptStage::kOpen};
  for (const Role& role : found->second.attempt.job()->group.roles) {
    for (int index = 0; index < role.replicas; ++index) {
      standing.replicas.push_back({role.name, index});
    }
  }
  return standing;
}

void Core::Close() {
  closed_ = true;
  cache_.EndStreams(ShuttingDown());
}

void Core::Send(const AttemptKey& key, Report report) {
  const MutexLock lock(mutex_);
  if (reports_.empty()) parts_.loop.Post([this] { AbsorbReports(); });
  reports_.emplace_back(key, std::move(report));
}

void Core::AbsorbReports() {
  std::vector<std::pair<AttemptKey, Report>> reports;
  {
    const MutexLock lock(mutex_);
    reports.swap(reports_);
  }
  const absl::Time now = parts_.loop.Now();
  for (auto& [key, report] : reports) {
    const auto found = open_.find(key);
    if (found == open_.end()) continue;
    if (report.on_stored) found->second.on_stored = std::move(report.on_stored);
    found->second.attempt.Absorb(std::move(report), now);
    touched_.insert(key);
  }
  Settle();
}

void Core::Settle() {
  const absl::Time now = parts_.loop.Now();
  NoticePause(now);
  std::map<AttemptKey, internal::v1::AttemptObservation> observations;
  std::vector<const Attempt*> changed;
  std::vector<const internal::v1::AttemptObservation*> ended;
  for (const AttemptKey& key : touched_) {
    Attempt& attempt = open_.at(key).attempt;
    Decide(key, attempt, now);
    const auto& observation = observations[key] = attempt.Observe();
    if (attempt.ended()) {
      ended.push_back(&observation);
    } else if (attempt.unsaved()) {
      changed.push_back(&attempt);
    }
  }
  if (const absl::Status saved = parts_.ledger.Save(changed, ended); saved.ok()) {
    touched_.clear();
    for (auto& [key, observation] : observations) {
      cache_.Post(std::move(observation));
      Proceed(key, open_.at(key));
    }
  } else if (!std::exchange(retry_scheduled_, true)) {
    log::Error("cannot write the ledger; results are held back until it works", {{"error", saved}});
    metrics_.CountLedgerFailure();
    for (const AttemptKey& key : touched_) {
      cache_.Remark(key, absl::StrCat("this may be out of date, as the submitter cannot write to ",
                                      saved.message()));
    }
    parts_.loop.At(now + kLedgerRetry, [this] {
      retry_scheduled_ = false;
      Settle();
    });
  }
  metrics_.ShowAttempts(cache_);
  busy_ = !open_.empty();
}

void Core::Pulse(absl::Time now) {
  last_awake_ = now;
  pulse_ = parts_.loop.After(kPulse, [this] {
    NoticePause(parts_.loop.Now());
    pulse_ = nullptr;
    if (!open_.empty()) Pulse(last_awake_);
  });
}

// The jobs may have been paused too, as by a laptop's sleep.
void Core::NoticePause(absl::Time now) {
  const absl::Duration gap = now - std::exchange(last_awake_, now);
  if (!pulse_ || gap < 3 * kPulse) return;
  for (auto& [key, open] : open_) {
    const AttemptKey& id = key;
    open.attempt.ExcuseSilence(gap, now, [&] { return parts_.logs.LastOutputTime(id); });
  }
}

void Core::Decide(const AttemptKey& key, Attempt& attempt, absl::Time now) const {
  const auto last_output = [&] { return parts_.logs.LastOutputTime(key); };
  const auto crash_report = [&](const v1::Replica& replica) {
    return CrashReport::Read(
        MaskedTail(parts_.logs, *attempt.job(), replica, CrashReport::kLinesToRead));
  };
  attempt.Decide(now, {last_output, crash_report});
}

void Core::Proceed(const AttemptKey& key, Open& open) {
  open.attempt.MarkSaved();
  const std::function<void()> on_stored = std::exchange(open.on_stored, nullptr);
  if (on_stored && !open.attempt.progress().verdict) on_stored();
  if (open.timer) parts_.loop.Cancel(*std::exchange(open.timer, std::nullopt));
  if (open.attempt.ended()) return Conclude(key);
  monitor_.Attend(open.attempt);
  if (open.attempt.AwaitsDiagnosis()) return;
  if (open.attempt.progress().verdict) {
    if (!std::exchange(open.backend_told_to_stop, true)) parts_.backend.Stop(key);
    return;
  }
  const absl::Time deadline = open.attempt.NextDeadline();
  const bool has_deadline = deadline != absl::InfiniteFuture();
  if (!pulse_ && (has_deadline || open.attempt.CountsSteps())) Pulse(parts_.loop.Now());
  if (has_deadline) open.timer = parts_.loop.At(deadline, [this, key] { Reconsider(key); });
}

void Core::Reconsider(const AttemptKey& key) {
  touched_.insert(key);
  Settle();
}

Attempt* Core::Find(const AttemptKey& key) {
  const auto found = open_.find(key);
  return found == open_.end() ? nullptr : &found->second.attempt;
}

void Core::Conclude(const AttemptKey& key) {
  monitor_.Forget(key);
  open_.erase(key);
  parts_.backend.Forget(key);
  parts_.on_stage_changed(key.experiment_id);
  PurgeIfIdle(key.experiment_id);
}

}  // namespace slipway::submitter
