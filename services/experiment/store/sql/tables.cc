#include "services/experiment/store/sql/tables.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/events.h"
#include "services/experiment/model/experiment_view.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/store/sql/attempt_table.h"
#include "services/experiment/store/sql/parse.h"
#include "services/experiment/store/sql/upkeep.h"

namespace slipway::experiment::tables {
namespace {

using Blob = Sql::Blob;

constexpr int kMaxEventsInPage = 500;

absl::StatusOr<std::vector<RecordPtr>> ParseRecords(Sql::Rows& rows) {
  std::vector<RecordPtr> records;
  while (rows.Next()) {
    ASSIGN_OR_RETURN(Record record, ParseRecord(rows));
    records.push_back(std::make_shared<const Record>(std::move(record)));
  }
  return records;
}

// The column `active`.
int ActivityOf(const Record& record) {
  if (IsOnlyQueued(record)) return 2;
  return IsActive(record) ? 1 : 0;
}

int64_t EndTime(const Record& record) {
  if (IsActive(record)) return 0;
  return absl::ToUnixMicros(FromProto(record.experiment().status().end_time()));
}

// Where a page begins, for a cursor that is not past the head.
absl::StatusOr<uint64_t> Resume(Sql& database, uint64_t cursor, const std::string& id) {
  const uint64_t floor = EventFloor(database);
  if (cursor >= floor) return cursor;
  if (cursor == 0) return id.empty() ? floor : 0;
  const auto own =
      database.Query("SELECT 1 FROM events WHERE sequence = ? AND experiment_id = ?", cursor, id);
  if (own->Next()) return cursor;
  return CursorBelowFloor(cursor);
}

const v1::Meta& MetaOf(const Record& record) { return record.experiment().spec().meta(); }

int ListedPhase(const Record& record) {
  return record.deleted() ? 0 : record.experiment().status().phase();
}

// Whether the experiment had ended by `cursor`.
absl::StatusOr<bool> HadEnded(Sql& database, const internal::v1::ListEventsRequest& request,
                              uint64_t cursor) {
  // Its last event up to the cursor, or else its first.
  const auto row = database.Query(
      "SELECT event FROM events WHERE sequence = coalesce("
      "(SELECT max(sequence) FROM events WHERE experiment_id = ?1 AND sequence <= ?2), "
      "(SELECT min(sequence) FROM events WHERE experiment_id = ?1))",
      request.experiment_id(), cursor);
  if (!row->Next()) return NoSuchExperiment(request.experiment_id());
  ASSIGN_OR_RETURN(const v1::Event event, Parse<v1::Event>(row->Bytes(0)));
  if (!request.namespace_().empty() && request.namespace_() != event.namespace_()) {
    return NoSuchExperiment(request.experiment_id());
  }
  return IsLastStep(event);
}

}  // namespace

std::string Install(Sql& database) {
  database.Execute("INSERT INTO leader SELECT ?, 0, 0 WHERE NOT EXISTS (SELECT * FROM leader)",
                   RandomName(12));
  const auto row = database.Query("SELECT installation_id FROM leader");
  row->Next();
  return std::string(row->Bytes(0));
}

StoreHead ReadHead(Sql& database) {
  const auto row = database.Query(
      "SELECT sequence, (SELECT max(sequence) FROM events), (SELECT epoch FROM leader), "
      "(SELECT max(version) FROM queue_settings) FROM event_floor");
  row->Next();
  return {.head = static_cast<uint64_t>(std::max(row->Integer(0), row->Integer(1))),
          .epoch = static_cast<uint64_t>(row->Integer(2)),
          .settings_version = row->Integer(3)};
}

// Format 1 kept the reasons for waiting as the sentences that users saw. The reconciler corrects
// the kind of an outage once it has tried the target, and the scheduler says again why a job waits.
absl::StatusOr<Record> ParseRecord(const Sql::Rows& row) {
  ASSIGN_OR_RETURN(Record record, Parse<Record>(row.Bytes(1)));
  record.set_arrival(row.Integer(0));
  record.mutable_experiment()->set_target(record.target());
  if (!record.outage_text().empty()) record.mutable_outage()->set_kind(Outage::UNREACHABLE);
  if (!record.quota_wait_text().empty() || record.has_quota_wait()) {
    record.set_queued(true);
    record.set_lacks_slot(true);
  }
  record.clear_outage_text();
  record.clear_quota_wait_text();
  record.clear_quota_wait();
  return record;
}

absl::StatusOr<Record> GetRecord(Sql& database, const std::string& id) {
  const auto row = database.Query("SELECT ordinal, record FROM experiments WHERE id = ?", id);
  if (!row->Next()) return NoSuchExperiment(id);
  return ParseRecord(*row);
}

void InsertRecord(Sql& database, const Record& record) {
  const v1::Experiment& experiment = record.experiment();
  database.Execute("INSERT INTO experiments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   record.arrival(), experiment.id(), MetaOf(record).namespace_(),
                   experiment.owner(), MetaOf(record).name(), ListedPhase(record),
                   ActivityOf(record), static_cast<int>(QuotaStateOf(record)), EndTime(record),
                   Blob{record.SerializeAsString()});
  ReplaceTerms(database, record.arrival(), {}, TermsOf(record));
  IndexCreateTime(database, record);
  MoveUsage(database, MetaOf(record).namespace_(), QuotaState::kNone, QuotaStateOf(record));
  StoreQueueEntry(database, record, /*was_queued=*/false);
  if (LastAttempt(record).has_hold_time()) StoreHolding(database, record);
}

IndexedValues IndexedValuesOf(const Record& record) {
  return {TermsOf(record), QuotaStateOf(record), IsOnlyQueued(record), HoldingStateOf(record)};
}

void UpdateRecord(Sql& database, const Record& record, const IndexedValues& old) {
  database.Execute("UPDATE experiments SET record = ? WHERE ordinal = ?",
                   Blob{record.SerializeAsString()}, record.arrival());
  // Setting a column rewrites its indexes, even to the value that it has.
  database.Execute(
      "UPDATE experiments SET name = ?1, phase = ?2, active = ?3, place = ?4, end_time = ?5 "
      "WHERE ordinal = ?6 AND (name, phase, active, place, end_time) != (?1, ?2, ?3, ?4, ?5)",
      MetaOf(record).name(), ListedPhase(record), ActivityOf(record),
      static_cast<int>(QuotaStateOf(record)), EndTime(record), record.arrival());
  MoveUsage(database, MetaOf(record).namespace_(), old.quota_state, QuotaStateOf(record));
  StoreQueueEntry(database, record, old.is_only_queued);
  if (LastAttempt(record).has_hold_time() && HoldingStateOf(record) != old.holding) {
    StoreHolding(database, record);
  }
  ReplaceTerms(database, record.arrival(), old.terms, TermsOf(record));
}

void RemoveRecord(Sql& database, const Record& record) {
  const std::string& id = record.experiment().id();
  ReplaceTerms(database, record.arrival(), TermsOf(record), {});
  RemoveAttempts(database, record);
  if (IsOnlyQueued(record))
    database.Execute("DELETE FROM queued WHERE ordinal = ?", record.arrival());
  if (HasOpenAttempt(record) && LastAttempt(record).has_hold_time()) {
    StoreHolding(database, record, absl::Now());
  }
  MoveUsage(database, MetaOf(record).namespace_(), QuotaStateOf(record), QuotaState::kNone);
  database.Execute(
      "UPDATE requests SET removal_time = ? WHERE ordinal = (SELECT ordinal FROM experiments WHERE "
      "id = ?)",
      absl::ToUnixMicros(absl::Now()), id);
  database.Execute("DELETE FROM experiments WHERE id = ?", id);
  database.Execute("INSERT INTO removed VALUES (?, ?)", record.experiment().status().sequence(),
                   id);
}

absl::StatusOr<std::vector<RecordPtr>> ListActive(Sql& database) {
  return ParseRecords(
      *database.Query("SELECT ordinal, record FROM experiments WHERE active = 1 ORDER BY ordinal"));
}

absl::StatusOr<std::vector<RecordPtr>> ListChangedAfter(Sql& database, uint64_t sequence) {
  return ParseRecords(
      *database.Query("SELECT ordinal, record FROM experiments WHERE id IN "
                      "(SELECT experiment_id FROM events WHERE sequence > ?) ORDER BY ordinal",
                      sequence));
}

std::map<v1::Phase, int64_t> CountByPhase(Sql& database) {
  const auto row =
      database.Query("SELECT phase, count(*) FROM experiments WHERE phase > 0 GROUP BY phase");
  std::map<v1::Phase, int64_t> counts;
  while (row->Next()) {
    counts[static_cast<v1::Phase>(row->Integer(0))] = row->Integer(1);
  }
  return counts;
}

void SaveTotals(Sql& database, const Totals& totals) {
  database.Execute("DELETE FROM totals");
  for (const auto& [phase, count] : totals.by_phase) {
    database.Execute("INSERT INTO totals VALUES (?, ?, ?)", int{phase}, totals.sequence, count);
  }
}

Totals ReadSavedTotals(Sql& database) {
  Totals totals;
  for (const auto row = database.Query("SELECT phase, sequence, experiments FROM totals");
       row->Next();) {
    totals.sequence = row->Integer(1);
    totals.by_phase[static_cast<v1::Phase>(row->Integer(0))] = row->Integer(2);
  }
  return totals;
}

absl::StatusOr<std::optional<PastRequest>> FindRequest(Sql& database, const RequestKey& key) {
  const auto row = database.Query(
      "SELECT experiment_id, spec FROM requests WHERE owner = ? AND namespace = ? AND request_id = "
      "?",
      key.owner, key.name_space, key.request_id);
  if (!row->Next()) return std::nullopt;
  ASSIGN_OR_RETURN(v1::ExperimentSpec spec, Parse<v1::ExperimentSpec>(row->Bytes(1)));
  return PastRequest{std::string(row->Bytes(0)), std::move(spec)};
}

void InsertRequest(Sql& database, const RequestKey& key, const Record& record) {
  database.Execute("INSERT INTO requests VALUES (?, ?, ?, ?, ?, NULL, ?)",
                   record.experiment().status().sequence(), key.owner, key.name_space,
                   key.request_id, record.experiment().id(),
                   Blob{record.experiment().spec().SerializeAsString()});
}

bool Backfill(Sql& database, const Keyring& keyring) {
  constexpr int kRecords = 500;
  std::vector<Record> records;
  int64_t last = 0;
  for (const auto row = database.Query("SELECT ordinal, record FROM experiments WHERE ordinal > "
                                       "(SELECT ordinal FROM backfill) ORDER BY 1 LIMIT ?",
                                       kRecords);
       row->Next();) {
    last = row->Integer(0);
    // An unreadable one must not keep the rest from being served.
    if (auto record = ParseRecord(*row); record.ok()) records.push_back(*std::move(record));
  }
  for (Record& record : records) {
    ReplaceTerms(database, record.arrival(), {}, TermsOf(record));
    IndexCreateTime(database, record);
    if (!SealRecord(keyring, record)) continue;
    database.Execute("UPDATE experiments SET record = ? WHERE ordinal = ?",
                     Blob{record.SerializeAsString()}, record.arrival());
  }
  database.Execute("DELETE FROM backfill");
  if (last > 0) database.Execute("INSERT INTO backfill VALUES (?)", last);
  return last > 0;
}

void AppendEvents(Sql& database, uint64_t& head, std::vector<v1::Event>& events, Record& record) {
  for (v1::Event& event : events) {
    event.set_sequence(++head);
    database.Execute("INSERT INTO events VALUES (?, ?, ?)", head, event.experiment_id(),
                     Blob{event.SerializeAsString()});
    record.mutable_experiment()->mutable_status()->set_sequence(head);
  }
}

absl::StatusOr<internal::v1::ListEventsResponse> ListEvents(
    Sql& database, const internal::v1::ListEventsRequest& request) {
  internal::v1::ListEventsResponse page;
  page.set_head(ReadHead(database).head);
  page.set_sequence(page.head());
  uint64_t cursor = request.has_after_sequence() ? request.after_sequence() : page.head();
  if (cursor > page.head()) {
    return absl::OutOfRangeError(absl::StrCat("after_sequence: ", cursor,
                                              " is past the last event, ", page.head(),
                                              ", so it comes from another store or from before a "
                                              "restore; list again and watch from there"));
  }
  const std::string& id = request.experiment_id();
  if (!id.empty()) {
    ASSIGN_OR_RETURN(const bool ended, HadEnded(database, request, cursor));
    page.set_experiment_ended(ended);
  }
  ASSIGN_OR_RETURN(cursor, Resume(database, cursor, id));

  const auto row =
      id.empty()
          ? database.Query("SELECT event FROM events WHERE sequence > ? ORDER BY sequence LIMIT ?",
                           cursor, kMaxEventsInPage + 1)
          : database.Query(
                "SELECT event FROM events WHERE experiment_id = ? AND sequence > ? ORDER BY "
                "sequence LIMIT ?",
                id, cursor, kMaxEventsInPage + 1);
  int bytes = 0;
  while (row->Next()) {
    if (page.events().size() >= kMaxEventsInPage || bytes >= kFullPageBytes) {
      page.set_sequence(page.events().rbegin()->sequence());
      break;
    }
    ASSIGN_OR_RETURN(*page.add_events(), Parse<v1::Event>(row->Bytes(0)));
    bytes += static_cast<int>(row->Bytes(0).size());
  }
  return page;
}

absl::Status MarkRestored(Sql& database, const StoreHead& replaced) {
  const StoreHead backup = ReadHead(database);
  ASSIGN_OR_RETURN(const std::vector<RecordPtr> active, ListActive(database));
  const auto mark = [&](Record record) {
    const IndexedValues old = IndexedValuesOf(record);
    if (record.backup_epoch() == 0) record.set_backup_epoch(backup.epoch);
    UpdateRecord(database, record, old);
  };
  for (const RecordPtr& stored : active) mark(*stored);
  RETURN_IF_ERROR(ReadQueueEntries(database, [&](const std::vector<QueueEntry>& batch) {
    for (const QueueEntry& entry : batch) {
      ASSIGN_OR_RETURN(Record record, GetRecord(database, entry.id()));
      mark(std::move(record));
    }
    return absl::OkStatus();
  }));
  // The store that gave out the last sequences may be lost. None outruns a clock in microseconds.
  const uint64_t now = absl::ToUnixMicros(absl::Now());
  database.Execute("UPDATE event_floor SET sequence = ?",
                   std::max({backup.head, replaced.head, now}) + 1);
  database.Execute("UPDATE leader SET restored = 1, epoch = ?",
                   std::max(backup.epoch, replaced.epoch));
  return absl::OkStatus();
}

Leadership TakeLead(Sql& database) {
  const StoreHead position = ReadHead(database);
  // The clock keeps epochs rising when the store is put back to an earlier state.
  const uint64_t epoch = std::max<uint64_t>(position.epoch + 1, absl::ToUnixMicros(absl::Now()));
  database.Execute("UPDATE leader SET epoch = ?", epoch);
  return {.epoch = epoch,
          .sequence = position.head,
          .restored = database.QueryInteger("SELECT restored FROM leader") != 0};
}

}  // namespace slipway::experiment::tables
