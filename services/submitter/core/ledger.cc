#include "services/submitter/core/ledger.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/sqlite/database.h"

namespace slipway::submitter {
namespace {

using Blob = sqlite::Database::Blob;

// `observation` is the end of an attempt that has ended, and else holds only its replicas and,
// after a stall, its cause.
// `stop_time` is not used.
// `release_time` is set from the release of the marked attempt until the logs have expired.
constexpr const char* kMigrations[] = {R"sql(
  CREATE TABLE installations (
    id TEXT PRIMARY KEY,
    first_epoch INTEGER NOT NULL,
    epoch INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    restored INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE TABLE marks (
    experiment_id TEXT PRIMARY KEY,
    attempt INTEGER NOT NULL,
    release_time INTEGER
  ) WITHOUT ROWID;
  CREATE INDEX marks_by_release ON marks (release_time) WHERE release_time IS NOT NULL;
  CREATE TABLE purges (experiment_id TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE attempts (
    arrival INTEGER PRIMARY KEY,
    experiment_id TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    ended INTEGER NOT NULL DEFAULT 0,
    stop_ordered INTEGER NOT NULL DEFAULT 0,
    stopping INTEGER NOT NULL DEFAULT 0,
    stop_time INTEGER,
    verdict_state INTEGER NOT NULL DEFAULT 0,
    verdict_reason INTEGER,
    verdict_message TEXT,
    verdict_cause INTEGER,
    memo BLOB,
    observation BLOB,
    plan BLOB,
    UNIQUE (experiment_id, attempt)
  );
)sql"};

constexpr int kNoCause = -1;

// False if the row is damaged.
bool ReadEntry(SQLite::Statement& row, Ledger::Entry& entry) {
  internal::v1::AttemptObservation observation;
  if (!observation.ParseFromString(row.getColumn("observation").getString())) return false;
  if (row.getColumn("ended").getInt() != 0) {
    entry.end = std::move(observation);
    return true;
  }
  entry.stop_ordered = row.getColumn("stop_ordered").getInt() != 0;
  Progress& progress = entry.progress;
  progress.replicas.Swap(observation.mutable_replicas());
  if (observation.has_cause()) progress.stall = observation.cause();
  progress.memo = row.getColumn("memo").getString();
  // A verdict counts only once the replicas are being stopped for it.
  if (row.getColumn("stopping").getInt() != 0) {
    const int state = row.getColumn("verdict_state").getInt();
    progress.verdict = Verdict{static_cast<internal::v1::AttemptState>(state),
                               static_cast<v1::Reason>(row.getColumn("verdict_reason").getInt()),
                               row.getColumn("verdict_message").getString()};
    if (const int cause = row.getColumn("verdict_cause").getInt(); cause != kNoCause) {
      progress.verdict->cause = cause;
    }
  }
  return entry.plan.ParseFromString(row.getColumn("plan").getString());
}

}  // namespace

internal::v1::AttemptObservation EndedUnlaunched(const AttemptKey& key, const Verdict& verdict) {
  internal::v1::AttemptObservation observation;
  observation.set_experiment_id(key.experiment_id);
  observation.set_attempt(key.attempt);
  observation.set_state(verdict.state);
  observation.set_reason(verdict.reason);
  observation.set_message(verdict.message);
  *observation.mutable_end_time() = ToProto(absl::Now());
  return observation;
}

Ledger::Ledger(const std::string& path, const std::string& accepted_installation)
    : reserve_(path), store_guard_(accepted_installation) {}

Ledger::~Ledger() = default;

absl::Status Ledger::Write(absl::FunctionRef<void()> body) {
  absl::Status status = database_->Write(body);
  reserve_.Refill();
  return status;
}

absl::StatusOr<std::unique_ptr<Ledger>> Ledger::Open(const std::string& path,
                                                     const std::string& accepted_installation) {
  std::unique_ptr<Ledger> ledger(new Ledger(path, accepted_installation));
  ASSIGN_OR_RETURN(ledger->database_,
                   sqlite::Database::Open(path, {std::begin(kMigrations), std::end(kMigrations)}));
  RETURN_IF_ERROR(ledger->database_->Read([&ledger] {
    auto& row = ledger->database_->Query(
        "SELECT id, epoch, sequence, restored, first_epoch FROM installations");
    while (row.executeStep()) {
      ledger->epoch_ = std::max<uint64_t>(ledger->epoch_, row.getColumn(1).getInt64());
      ledger->installations_[row.getColumn(0).getString()] = {
          static_cast<uint64_t>(row.getColumn(2).getInt64()), row.getColumn(3).getInt() != 0,
          static_cast<uint64_t>(row.getColumn(4).getInt64())};
    }
    if (!ledger->database_->Query("SELECT 1 FROM marks LIMIT 1").executeStep()) return;
    // A store that has never had an event has had no job.
    for (const auto& [id, installation] : ledger->installations_) {
      if (installation.sequence > 0) ledger->store_guard_.Add(id);
    }
  }));
  ledger->reserve_.Refill();
  return ledger;
}

absl::StatusOr<std::vector<Ledger::Effect>> Ledger::Accept(
    const internal::v1::Leader& leader,
    const google::protobuf::RepeatedPtrField<internal::v1::Order>& orders) {
  RETURN_IF_ERROR(store_guard_.Check(leader.installation_id()));
  if (leader.epoch() < epoch_) {
    return absl::AbortedError(absl::StrCat("the leader of epoch ", leader.epoch(),
                                           " has been replaced by that of epoch ", epoch_));
  }
  Installation& known = installations_[leader.installation_id()];
  const bool new_leader = leader.epoch() > epoch_;
  const Installation updated = {
      .sequence = std::max(known.sequence, leader.sequence()),
      .restored =
          known.restored || leader.restored() || (new_leader && leader.sequence() < known.sequence),
      .first_epoch = known.first_epoch == 0 ? leader.epoch() : known.first_epoch};
  std::vector<Effect> effects;
  if (!new_leader && updated == known && orders.empty()) return effects;
  const auto record = [&] {
    database_->Execute("INSERT OR REPLACE INTO installations VALUES (?, ?, ?, ?, ?)",
                       leader.installation_id(), updated.first_epoch, leader.epoch(),
                       updated.sequence, updated.restored);
    for (const internal::v1::Order& order : orders) effects.push_back(Record(order, updated));
  };
  // An end whose release is lost is shown to the next leader, which releases it again.
  const bool only_releases = !new_leader && updated.restored == known.restored && !orders.empty() &&
                             std::ranges::all_of(orders, &internal::v1::Order::has_release);
  RETURN_IF_ERROR(only_releases ? database_->WriteUnsynced(record) : Write(record));
  epoch_ = leader.epoch();
  known = updated;
  if (!orders.empty()) store_guard_.Add(leader.installation_id());
  return effects;
}

Ledger::Effect Ledger::Record(const internal::v1::Order& order, const Installation& installation) {
  if (order.has_start()) {
    const AttemptKey key{order.start().experiment_id(), order.start().attempt()};
    const bool is_blind =
        order.backup_epoch() != 0 && order.backup_epoch() < installation.first_epoch;
    if (is_blind && ReadMark(key.experiment_id) == 0) return Effect::kOvertaken;
    const Effect effect = Raise(key);
    if (effect == Effect::kNew) {
      database_->Execute("INSERT INTO attempts (experiment_id, attempt, plan) VALUES (?, ?, ?)",
                         key.experiment_id, key.attempt, Blob{order.start().SerializeAsString()});
    }
    return effect;
  }
  if (order.has_stop()) {
    const AttemptKey key{order.stop().experiment_id(), order.stop().attempt()};
    const Effect effect = Raise(key);
    if (effect == Effect::kNew) {
      database_->Execute(
          "INSERT INTO attempts (experiment_id, attempt, ended, observation) VALUES (?, ?, 1, ?)",
          key.experiment_id, key.attempt,
          Blob{EndedUnlaunched(key, {internal::v1::ATTEMPT_STATE_STOPPED}).SerializeAsString()});
    } else {
      database_->Execute(
          "UPDATE attempts SET stop_ordered = 1 WHERE experiment_id = ? AND attempt = ?",
          key.experiment_id, key.attempt);
    }
    return effect;
  }
  if (order.has_release()) {
    database_->Execute("DELETE FROM attempts WHERE experiment_id = ? AND attempt <= ? AND ended",
                       order.release().experiment_id(), order.release().attempt());
    database_->Execute("UPDATE marks SET release_time = ? WHERE experiment_id = ? AND attempt = ?",
                       absl::ToUnixMicros(absl::Now()), order.release().experiment_id(),
                       order.release().attempt());
    return Effect::kDone;
  }
  const std::string& id = order.purge_experiment_id();
  database_->Execute("DELETE FROM attempts WHERE experiment_id = ? AND ended", id);
  database_->Execute("UPDATE attempts SET stop_ordered = 1 WHERE experiment_id = ?", id);
  database_->Execute("INSERT OR IGNORE INTO purges VALUES (?)", id);
  return Effect::kDone;
}

Ledger::Effect Ledger::Raise(const AttemptKey& key) {
  if (key.attempt > ReadMark(key.experiment_id)) {
    database_->Execute("INSERT OR REPLACE INTO marks VALUES (?, ?, NULL)", key.experiment_id,
                       key.attempt);
    return Effect::kNew;
  }
  auto& row = database_->Query("SELECT 1 FROM attempts WHERE experiment_id = ? AND attempt = ?",
                               key.experiment_id, key.attempt);
  return row.executeStep() ? Effect::kHeld : Effect::kOvertaken;
}

int Ledger::ReadMark(const std::string& experiment_id) {
  auto& row = database_->Query("SELECT attempt FROM marks WHERE experiment_id = ?", experiment_id);
  return row.executeStep() ? row.getColumn(0).getInt() : 0;
}

absl::Status Ledger::Save(const std::vector<const Attempt*>& open,
                          const std::vector<const internal::v1::AttemptObservation*>& ended) {
  if (open.empty() && ended.empty()) return absl::OkStatus();
  return Write([&] {
    for (const Attempt* attempt : open) {
      const Progress& progress = attempt->progress();
      const Verdict verdict = progress.verdict.value_or(Verdict());
      internal::v1::AttemptObservation replicas;
      *replicas.mutable_replicas() = progress.replicas;
      if (progress.stall) *replicas.mutable_cause() = *progress.stall;
      database_->Execute(
          "UPDATE attempts SET stopping = ?, verdict_state = ?, verdict_reason = ?, "
          "verdict_message = ?, verdict_cause = ?, memo = ?, observation = ? "
          "WHERE experiment_id = ? AND attempt = ?",
          progress.verdict.has_value(), int{verdict.state}, int{verdict.reason}, verdict.message,
          verdict.cause.value_or(kNoCause), Blob{progress.memo}, Blob{replicas.SerializeAsString()},
          attempt->job()->plan.experiment_id(), attempt->job()->plan.attempt());
    }
    for (const internal::v1::AttemptObservation* end : ended) {
      database_->Execute(
          "UPDATE attempts SET ended = 1, observation = ?, plan = NULL, memo = NULL "
          "WHERE experiment_id = ? AND attempt = ?",
          Blob{end->SerializeAsString()}, end->experiment_id(), end->attempt());
    }
  });
}

absl::Status Ledger::ForEachEntry(absl::FunctionRef<void(Entry)> visit) {
  bool intact = true;
  RETURN_IF_ERROR(database_->Read([&] {
    auto& row = database_->Query("SELECT * FROM attempts ORDER BY arrival");
    while (intact && row.executeStep()) {
      Entry entry;
      intact = ReadEntry(row, entry);
      if (intact) visit(std::move(entry));
    }
  }));
  return intact ? absl::OkStatus() : absl::DataLossError("the submitter's ledger is damaged");
}

absl::StatusOr<int> Ledger::Mark(const std::string& experiment_id) {
  int mark = 0;
  RETURN_IF_ERROR(database_->Read([&] { mark = ReadMark(experiment_id); }));
  return mark;
}

absl::StatusOr<std::vector<std::string>> Ledger::UnfinishedPurges() {
  std::vector<std::string> purges;
  RETURN_IF_ERROR(database_->Read([&] {
    auto& row = database_->Query("SELECT experiment_id FROM purges");
    while (row.executeStep()) purges.push_back(row.getColumn(0).getString());
  }));
  return purges;
}

absl::Status Ledger::FinishPurge(const std::string& experiment_id) {
  return Write([&] {
    database_->Execute("DELETE FROM attempts WHERE experiment_id = ? AND ended", experiment_id);
    database_->Execute("DELETE FROM purges WHERE experiment_id = ?", experiment_id);
  });
}

absl::StatusOr<std::vector<AttemptKey>> Ledger::ReleasedBefore(absl::Time time, int limit) {
  std::vector<AttemptKey> marks;
  RETURN_IF_ERROR(database_->Read([&] {
    auto& row = database_->Query(
        "SELECT experiment_id, attempt FROM marks WHERE release_time < ? AND NOT EXISTS "
        "(SELECT * FROM attempts WHERE experiment_id = marks.experiment_id) "
        "ORDER BY release_time LIMIT ?",
        absl::ToUnixMicros(time), limit);
    while (row.executeStep()) {
      marks.push_back({row.getColumn(0).getString(), row.getColumn(1).getInt()});
    }
  }));
  return marks;
}

absl::Status Ledger::FinishExpiry(const std::vector<AttemptKey>& done,
                                  const std::vector<AttemptKey>& failed) {
  return Write([&] {
    const std::string sql =
        "UPDATE marks SET release_time = nullif(?, 0) WHERE experiment_id = ? AND attempt = ?";
    for (const AttemptKey& key : done) database_->Execute(sql, 0, key.experiment_id, key.attempt);
    for (const AttemptKey& key : failed) {
      database_->Execute(sql, absl::ToUnixMicros(absl::Now()), key.experiment_id, key.attempt);
    }
  });
}

bool Ledger::WasRestored(const std::string& installation_id) const {
  const auto found = installations_.find(installation_id);
  return found != installations_.end() && found->second.restored;
}

bool Ledger::AnyWasRestored() const {
  return std::ranges::any_of(installations_, [](const auto& one) { return one.second.restored; });
}

}  // namespace slipway::submitter
