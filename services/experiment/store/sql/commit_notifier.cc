#include "services/experiment/store/sql/commit_notifier.h"

#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "services/experiment/model/queue_entry.h"
#include "services/experiment/store/sql/tables.h"

namespace slipway::experiment {
namespace {

// A replica that is further behind counts afresh, as other writers may be waiting for it.
constexpr uint64_t kMaxEventsToFollow = 20'000;

void CountEvent(const v1::Event& event, Totals& totals) {
  totals.sequence = event.sequence();
  if (event.type() == v1::EVENT_TYPE_UPDATED) return;
  if (event.type() != v1::EVENT_TYPE_CREATED) --totals.by_phase[event.previous_phase()];
  if (event.type() != v1::EVENT_TYPE_DELETED) ++totals.by_phase[event.phase()];
}

}  // namespace

void CommitNotifier::Commits::Add(const RecordPtr& record, const Change& change) {
  for (const v1::Event& event : change.events) CountEvent(event, totals);
  changed.push_back(record);
}

void CommitNotifier::AddFollower(Store::Follower follower) {
  followers_.emplace_back(std::move(follower))(totals_);
}

absl::Status CommitNotifier::Contend(ElectionCallbacks callbacks) {
  callbacks_ = std::move(callbacks);
  if (leader_lock_ == nullptr) return BeginTerm(0);
  FollowLock();
  LoadQueuesIfStale();
  return absl::OkStatus();
}

void CommitNotifier::FollowLock() {
  if (leader_lock_ == nullptr || !callbacks_) return;
  const uint64_t tenure = leader_lock_->tenure();
  if (term_ && term_->tenure != tenure) EndTerm("it no longer holds the lock");
  if (term_ || tenure == 0) return;
  if (const absl::Status status = BeginTerm(tenure); !status.ok()) {
    log::Warning("cannot take the lead", {{"error", status}});
    leader_lock_->Resign();
  }
}

CommitNotifier::Commits CommitNotifier::ReadCommits() const {
  const tables::StoreHead position = tables::ReadHead(database_);
  Commits commits{.totals = totals_, .epoch = position.epoch};
  ReadSettings(position.settings_version, commits);
  if (position.head == totals_.sequence) return commits;
  if (!CountEvents(position.head, commits.totals)) {
    commits.totals = {position.head, tables::CountByPhase(database_)};
    commits.has_gap = true;
  } else if (term_ || queues_are_loaded_) {
    auto changed = tables::ListChangedAfter(database_, totals_.sequence);
    commits.has_gap |= !changed.ok();
    if (changed.ok()) commits.changed = *std::move(changed);
  }
  return commits;
}

void CommitNotifier::ReadSettings(int64_t version, Commits& commits) const {
  if (std::exchange(commits.settings_version, version) == version || version == settings_version_) {
    return;
  }
  auto settings = tables::ReadSettings(database_);
  commits.has_gap |= !settings.ok();
  if (settings.ok()) commits.settings = *std::move(settings);
}

bool CommitNotifier::CountEvents(uint64_t head, Totals& totals) const {
  if (head < totals.sequence || head - totals.sequence > kMaxEventsToFollow) return false;
  internal::v1::ListEventsRequest request;
  while (totals.sequence < head) {
    request.set_after_sequence(totals.sequence);
    const auto page = tables::ListEvents(database_, request);
    if (!page.ok() || page->events().empty()) return false;
    for (const v1::Event& event : page->events()) {
      if (event.sequence() != totals.sequence + 1) return false;
      CountEvent(event, totals);
    }
  }
  return true;
}

// A leader hears nothing that was committed after its successor began: a submitter would take the
// higher sequence for a sign that the successor's store has been restored.
void CommitNotifier::Announce(Commits commits) {
  if (term_ && term_->epoch != commits.epoch) EndTerm("another replica has taken over");
  if (term_ && commits.has_gap) EndTerm("it could not follow the event log");
  if (commits.totals.sequence != totals_.sequence) {
    totals_ = std::move(commits.totals);
    for (const Store::Follower& follower : followers_) follower(totals_);
  }
  if (commits.settings && queue_follower_) {
    settings_version_ = commits.settings_version;
    queue_follower_->configured(*std::move(commits.settings));
  }
  if (commits.has_gap) queues_are_loaded_ = false;
  for (const RecordPtr& record : commits.changed) {
    if (queues_are_loaded_) queue_follower_->changed(record);
    if (term_) callbacks_->changed(record);
  }
}

absl::Status CommitNotifier::LoadQueues(const std::vector<RecordPtr>& active) {
  if (!queue_follower_) return absl::OkStatus();
  queues_are_loaded_ = false;
  queue_follower_->reset();
  std::vector<QueueEntry> entries;
  entries.reserve(active.size());
  for (const RecordPtr& record : active) entries.push_back(QueueEntryOf(*record));
  queue_follower_->loaded(entries);
  return tables::ReadQueueEntries(database_, [this](const std::vector<QueueEntry>& batch) {
    queue_follower_->loaded(batch);
    return absl::OkStatus();
  });
}

void CommitNotifier::LoadQueuesIfStale() {
  if (queues_are_loaded_ || !queue_follower_ || !callbacks_) return;
  Commits commits;
  absl::Status loaded;
  loaded.Update(database_.Read([&] {
    commits = ReadCommits();
    const absl::StatusOr<std::vector<RecordPtr>> active = tables::ListActive(database_);
    loaded = active.ok() ? LoadQueues(*active) : active.status();
  }));
  if (!loaded.ok()) return log::Warning("cannot read the queues", {{"error", loaded}});
  Announce(std::move(commits));
  queues_are_loaded_ = true;
}

void CommitNotifier::OnFailedCommit() {
  if (term_ && leader_lock_ != nullptr) EndTerm("a commit failed");
}

void CommitNotifier::CatchUp() {
  Commits commits;
  if (database_.Read([&] { commits = ReadCommits(); }).ok()) {
    Announce(std::move(commits));
  } else if (term_) {
    EndTerm("it cannot read the database");
  }
}

absl::Status CommitNotifier::BeginTerm(uint64_t tenure) {
  Leadership lead;
  RETURN_IF_ERROR(database_.Write([&] { lead = tables::TakeLead(database_); }));
  // Apart from that write, so that other replicas need not wait for it.
  Commits commits;
  absl::StatusOr<std::vector<RecordPtr>> active;
  absl::Status loaded;
  RETURN_IF_ERROR(database_.Read([&] {
    commits = ReadCommits();
    active = tables::ListActive(database_);
    if (active.ok()) loaded = LoadQueues(*active);
  }));
  RETURN_IF_ERROR(active.status());
  RETURN_IF_ERROR(loaded);
  if (commits.epoch != lead.epoch) return absl::AbortedError("another replica has taken over");
  Announce(std::move(commits));
  queues_are_loaded_ = queue_follower_.has_value();
  term_ = Term{.tenure = tenure, .epoch = lead.epoch};
  log::Info("leading", {{"epoch", lead.epoch}, {"active", active->size()}});
  callbacks_->elected(lead, *std::move(active));
  return absl::OkStatus();
}

void CommitNotifier::EndTerm(const char* cause) {
  log::Info("no longer leading", {{"epoch", term_->epoch}, {"cause", cause}});
  if (leader_lock_ != nullptr && leader_lock_->tenure() == term_->tenure) leader_lock_->Resign();
  term_.reset();
  queues_are_loaded_ = false;
  callbacks_->deposed();
}

}  // namespace slipway::experiment
