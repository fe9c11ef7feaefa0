#include "services/experiment/reconciler/reconciler.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/base/log.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "services/experiment/lifecycle/lifecycle.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kWriteRetryDelay = absl::Seconds(1);

internal::v1::AttemptId MakeAttemptId(const std::string& experiment_id, int attempt) {
  internal::v1::AttemptId id;
  id.set_experiment_id(experiment_id);
  id.set_attempt(attempt);
  return id;
}

// The transport's own words for a dead server are left to the log.
Outage OutageFor(const absl::Status& error) {
  Outage outage;
  outage.set_kind(absl::IsUnavailable(error) ? Outage::UNREACHABLE : Outage::FAILING);
  if (outage.kind() == Outage::FAILING) outage.set_error(std::string(error.message()));
  return outage;
}

bool IsRecorded(const absl::Status& write) { return write.ok() || absl::IsNotFound(write); }

// "worker-0=4711 worker-1=4712", with process ids or pods. Empty until every replica has started or
// has a pod.
std::string DescribeProcesses(const internal::v1::AttemptObservation& observation) {
  std::vector<std::string> places;
  for (const v1::Replica& replica : observation.replicas()) {
    const bool has_pod = !replica.pod().empty();
    if (replica.state() == v1::REPLICA_STATE_WAITING && !has_pod) return "";
    // The id of a process that has ended may be another's by now.
    if (!has_pod && replica.state() != v1::REPLICA_STATE_RUNNING) continue;
    places.push_back(absl::StrCat(ReplicaName(replica.role(), replica.index()), "=",
                                  has_pod ? replica.pod() : absl::StrCat(replica.pid())));
  }
  return absl::StrJoin(places, " ");
}

}  // namespace

Reconciler::Reconciler(Store& store, LeaderElector& elector,
                       const std::map<std::string, Target*>& targets, Options options)
    : store_(store), options_(std::move(options)) {
  for (const auto& [name, target] : targets) connections_[name].target = target;
  ElectionCallbacks callbacks;
  callbacks.elected = [this](const Leadership& lead, std::vector<RecordPtr> active) {
    loop_.Post([this, lead, active = std::move(active)] { OnElected(lead, active); });
  };
  callbacks.changed = [this](const RecordPtr& record) {
    loop_.Post([this, record] { OnCommit(record); });
  };
  callbacks.deposed = [this] { loop_.Post([this] { OnDeposed(); }); };
  elector.Subscribe(std::move(callbacks));
}

void Reconciler::Start() { loop_.Start(); }

void Reconciler::Stop() {
  loop_.Stop();
  for (const auto& [name, connection] : connections_) connection.target->Disconnect();
}

void Reconciler::OnElected(const Leadership& lead, const std::vector<RecordPtr>& active) {
  lead_ = lead;
  head_ = lead.sequence;
  busy_ = !active.empty();
  for (const RecordPtr& record : active) OnCommit(record);
  for (const auto& [name, connection] : connections_) Connect(name);
}

void Reconciler::OnDeposed() {
  lead_ = {};
  for (auto& [name, connection] : connections_) {
    connection.target->Disconnect();
    if (connection.grace) loop_.Cancel(*connection.grace);
    connection = {.target = connection.target};
  }
  for (auto& [id, entry] : entries_) AdvanceAt(entry, absl::InfiniteFuture());
  entries_.clear();
}

Outage Reconciler::OutageOf(const std::string& target) const {
  const auto found = connections_.find(target);
  if (found != connections_.end()) return found->second.outage;
  Outage removed;
  removed.set_kind(Outage::REMOVED);
  return removed;
}

void Reconciler::Connect(const std::string& name) {
  // Until a submitter has answered, it hears the sequence that this leader began with: events
  // committed since could hide a restore from it.
  const auto answered = std::make_shared<std::atomic<bool>>(false);
  const auto leader = [this, answered, lead = lead_] {
    internal::v1::Leader leader;
    leader.set_epoch(lead.epoch);
    leader.set_installation_id(store_.installation_id());
    leader.set_restored(lead.restored);
    leader.set_sequence(*answered ? head_.load() : lead.sequence);
    return leader;
  };
  const uint64_t epoch = lead_.epoch;
  Target::Events events;
  events.initial_state = [this, name, epoch,
                          answered](std::vector<internal::v1::AttemptObservation> all) {
    *answered = true;
    PostInTerm(epoch, [this, name, all = std::move(all)]() mutable {
      OnInitialState(name, std::move(all));
    });
  };
  events.changes = [this, name, epoch](std::vector<internal::v1::AttemptObservation> changes) {
    PostInTerm(epoch, [this, name, changes = std::move(changes)]() mutable {
      for (internal::v1::AttemptObservation& change : changes)
        OnObservation(name, std::move(change));
    });
  };
  events.disconnected = [this, name, epoch](const absl::Status& status) {
    PostInTerm(epoch, [this, name, status] { OnDisconnect(name, status); });
  };
  events.overtaken = [this, name, epoch](const internal::v1::AttemptId& id) {
    PostInTerm(epoch, [this, name, id] { OnLost(name, id.experiment_id(), id.attempt()); });
  };
  events.uploading = [this, epoch](const internal::v1::AttemptId& id) {
    store_.MutateAsLeader(
        epoch, id.experiment_id(),
        [this, id](Record& record) { return NoteCodeUpload(record, id.attempt(), loop_.Now()); },
        [](const absl::StatusOr<RecordPtr>& /*result*/) {});
  };
  events.purged = [this, name, epoch](const std::string& id) {
    PostInTerm(epoch, [this, name, id] { OnPurged(name, id); });
  };
  // A submitter that hangs from the start is away too.
  events.disconnected(absl::UnavailableError("it has not answered yet"));
  connections_.at(name).target->Connect(leader, std::move(events));
}

void Reconciler::OnCommit(const RecordPtr& record) {
  const std::string& id = record->experiment().id();
  head_ = std::max(head_.load(), record->experiment().status().sequence());
  Entry& entry = entries_[id];
  entry.record = record;
  if (IsActive(*record) && !IsOnlyQueued(*record)) {
    Advance(id);
  } else {
    AdvanceAt(entry, absl::InfiniteFuture());
    entries_.erase(id);
  }
  busy_ = !entries_.empty();
}

void Reconciler::OnInitialState(const std::string& name,
                                std::vector<internal::v1::AttemptObservation> observations) {
  Connection& connection = connections_.at(name);
  connection.live = true;
  if (connection.grace) loop_.Cancel(*std::exchange(connection.grace, std::nullopt));
  connection.outage = {};
  log::Info("submitter connected", {{"target", name}, {"attempts", observations.size()}});

  // These writes go first, so that no timer fires on a state that the initial state has overtaken.
  std::set<std::pair<std::string, int>> held;
  std::vector<std::string> live_ids;
  for (internal::v1::AttemptObservation& observation : observations) {
    held.emplace(observation.experiment_id(), observation.attempt());
    // The submitter may have had another name when it was given this one.
    const auto entry = entries_.find(observation.experiment_id());
    if (entry != entries_.end() && entry->second.record->target() != name)
      live_ids.push_back(entry->first);
    OnObservation(name, std::move(observation));
  }

  for (Entry* entry : EntriesOf(name)) {
    const std::string& id = entry->record->experiment().id();
    const DueOrder due = DueOrderOf(*entry->record);
    entry->sent = {};
    const bool is_held = held.contains({id, LastAttempt(*entry->record).number()});
    const bool is_lost = !is_held && entry->record->attempt_seen();
    if (due.kind == DueOrder::Kind::kStart) {
      if (is_held || is_lost) entry->sent = due;
      if (is_lost) OnLost(name, id, due.attempt);
    }
    // An attempt that the submitter has forgotten is about to end, and must not run on.
    const bool goes_on = is_held || (!is_lost && due.kind != DueOrder::Kind::kStop);
    if (HasOpenAttempt(*entry->record) && goes_on) live_ids.push_back(id);
    Advance(id);
  }
  connection.target->SendLiveExperiments(std::move(live_ids));
}

// After a restore, a submitter may run attempts that were ordered since the backup. No call of the
// API can reach them, so the log is how an operator finds them.
void Reconciler::LogIfUnknown(const std::string& name,
                              const internal::v1::AttemptObservation& observation) {
  const std::pair attempt(observation.experiment_id(), observation.attempt());
  if (HasEnded(observation)) {
    logged_unknown_.erase(attempt);
    return;
  }
  const auto entry = entries_.find(observation.experiment_id());
  const bool known = entry != entries_.end() &&
                     observation.attempt() <= LastAttempt(*entry->second.record).number();
  if (known || logged_unknown_.contains(attempt)) return;
  const std::string replicas = DescribeProcesses(observation);
  if (replicas.empty()) return;
  logged_unknown_.insert(attempt);
  log::Warning("an attempt that the store does not know is running",
               {{"experiment", observation.experiment_id()},
                {"attempt", observation.attempt()},
                {"target", name},
                {"replicas", replicas}});
}

void Reconciler::OnObservation(const std::string& name,
                               internal::v1::AttemptObservation observation) {
  LogIfUnknown(name, observation);
  const internal::v1::AttemptId attempt =
      MakeAttemptId(observation.experiment_id(), observation.attempt());
  const bool ended = HasEnded(observation);
  auto mutation = [this, name, observation = std::move(observation),
                   limits = options_.limits](Record& record) {
    return record.target() == name ? Observe(record, observation, limits, loop_.Now()) : Change();
  };
  const auto then = [this, name, attempt, ended](const absl::Status& status) {
    Target& target = *connections_.at(name).target;
    if (!IsRecorded(status)) {
      target.Reconnect();  // The next initial state says it all again.
    } else if (ended) {
      internal::v1::Order order;
      *order.mutable_release() = attempt;
      target.Send(std::move(order));
    }
  };
  store_.MutateAsLeader(lead_.epoch, attempt.experiment_id(), std::move(mutation), OnLoop(then));
}

// Starting it again could start it twice, so an attempt that its submitter has forgotten is lost.
void Reconciler::OnLost(const std::string& name, const std::string& id, int attempt) {
  internal::v1::AttemptObservation observation;
  observation.set_experiment_id(id);
  observation.set_attempt(attempt);
  observation.set_state(internal::v1::ATTEMPT_STATE_FAILED);
  observation.set_reason(v1::REASON_LOST);
  observation.set_message(
      "the submitter no longer knows this attempt: its data directory, or the experiment store, "
      "was replaced");
  OnObservation(name, std::move(observation));
}

void Reconciler::OnDisconnect(const std::string& name, const absl::Status& status) {
  Connection& connection = connections_.at(name);
  if (connection.live)
    log::Warning("submitter disconnected", {{"target", name}, {"error", status}});
  connection.live = false;
  connection.error = status;
  if (connection.grace) return;
  connection.grace = loop_.At(loop_.Now() + options_.outage_grace, [this, name] {
    const absl::Status& error = connections_.at(name).error;
    log::Warning("submitter unreachable", {{"target", name}, {"error", error}});
    connections_.at(name).outage = OutageFor(error);
    for (const Entry* entry : EntriesOf(name)) Advance(entry->record->experiment().id());
  });
}

void Reconciler::OnPurged(const std::string& name, const std::string& id) {
  store_.Remove(id, OnLoop([this, name, id](const absl::Status& status) {
                  if (!IsRecorded(status)) return connections_.at(name).target->Reconnect();
                  entries_.erase(id);
                  busy_ = !entries_.empty();
                }));
}

void Reconciler::Advance(const std::string& id) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  const Record& record = *entry.record;
  const auto connection = connections_.find(record.target());
  const bool live = connection != connections_.end() && connection->second.live;
  if (live) SendDueOrder(entry, *connection->second.target);

  // Timers wait while it is unknown whether the submitter is there: it may have news.
  const Outage outage = OutageOf(record.target());
  if (entry.writing || (!live && outage.kind() == Outage::NONE)) return;
  if (outage.kind() == Outage::REMOVED && record.deleted()) {
    entry.writing = true;
    store_.Remove(id,
                  OnLoop([this, id](const absl::Status& status) { OnWritten(id, status, true); }));
  } else if (outage.kind() == Outage::REMOVED && HasOpenAttempt(record) && IsEnding(record)) {
    Write(entry, [this](Record& stored) { return Abandon(stored, loop_.Now()); });
  } else if (HasStaleOutage(record, outage)) {
    Write(entry, [this, outage](Record& stored) { return SetOutage(stored, outage, loop_.Now()); });
  } else if (NextTimer(record) <= loop_.Now()) {
    Write(entry, [this](Record& stored) { return Tick(stored, loop_.Now()); });
  } else {
    AdvanceAt(entry, NextTimer(record));
  }
}

void Reconciler::AdvanceAt(Entry& entry, absl::Time time) {
  if (entry.timer) loop_.Cancel(*std::exchange(entry.timer, std::nullopt));
  if (time == absl::InfiniteFuture()) return;
  entry.timer = loop_.At(time, [this, id = entry.record->experiment().id()] { Advance(id); });
}

void Reconciler::SendDueOrder(Entry& entry, Target& target) {
  const DueOrder due = DueOrderOf(*entry.record);
  if (std::exchange(entry.sent, due) == due) return;
  const std::string& id = entry.record->experiment().id();
  internal::v1::Order order;
  switch (due.kind) {
    case DueOrder::Kind::kNothing:
      return;
    case DueOrder::Kind::kStart: {
      absl::StatusOr<internal::v1::AttemptPlan> plan = PlanToSend(*entry.record);
      if (!plan.ok()) {
        log::Warning("cannot read a job's secrets", {{"experiment", id}, {"error", plan.status()}});
        entry.sent = {};
        loop_.At(loop_.Now() + kWriteRetryDelay, [this, id] { Advance(id); });
        return;
      }
      *order.mutable_start() = *std::move(plan);
      order.set_backup_epoch(entry.record->backup_epoch());
      break;
    }
    case DueOrder::Kind::kStop:
      *order.mutable_stop() = MakeAttemptId(id, due.attempt);
      break;
    case DueOrder::Kind::kPurge:
      order.set_purge_experiment_id(id);
      break;
  }
  target.Send(std::move(order));
}

absl::StatusOr<internal::v1::AttemptPlan> Reconciler::PlanToSend(const Record& record) const {
  absl::StatusOr<internal::v1::AttemptPlan> plan = options_.plan_of(record);
  const absl::Status status = plan.status();
  if (absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status) ||
      absl::IsDataLoss(status)) {
    // It goes to the submitter all the same, which alone knows whether the attempt has started.
    plan = PlanOf(record, store_.installation_id());
    plan->set_refusal(std::string(status.message()));
  }
  return plan;
}

void Reconciler::Write(Entry& entry, Store::Mutation mutation) {
  const std::string& id = entry.record->experiment().id();
  entry.writing = true;
  store_.MutateAsLeader(
      lead_.epoch, id, std::move(mutation),
      OnLoop([this, id](const absl::Status& status) { OnWritten(id, status, false); }));
}

void Reconciler::OnWritten(const std::string& id, const absl::Status& status, bool removes) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  found->second.writing = false;
  if (removes && IsRecorded(status)) {
    entries_.erase(found);
    busy_ = !entries_.empty();
  } else if (status.ok()) {
    Advance(id);
  } else {
    AdvanceAt(found->second, loop_.Now() + kWriteRetryDelay);
  }
}

Store::Done Reconciler::OnLoop(std::function<void(const absl::Status&)> then) {
  return
      [this, epoch = lead_.epoch, then = std::move(then)](const absl::StatusOr<RecordPtr>& result) {
        PostInTerm(epoch, [then, status = result.status()] { then(status); });
      };
}

void Reconciler::PostInTerm(uint64_t epoch, EventLoop::Task task) {
  loop_.Post([this, epoch, task = std::move(task)] {
    if (epoch == lead_.epoch) task();
  });
}

std::vector<Reconciler::Entry*> Reconciler::EntriesOf(const std::string& name) {
  // The times are read once, since reaching one takes several misses of the cache.
  std::vector<std::pair<absl::Time, Entry*>> timed;
  for (auto& [id, entry] : entries_) {
    if (entry.record->target() != name) continue;
    timed.emplace_back(FromProto(LastAttempt(*entry.record).create_time()), &entry);
  }
  std::ranges::sort(timed, {}, [](const auto& pair) { return pair.first; });
  std::vector<Entry*> entries;
  entries.reserve(timed.size());
  for (const auto& [time, entry] : timed) entries.push_back(entry);
  return entries;
}

}  // namespace slipway::experiment
