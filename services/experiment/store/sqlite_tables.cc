#include "services/experiment/store/sqlite_tables.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/events.h"
#include "common/sqlite/database.h"
#include "services/experiment/lifecycle/duties.h"
#include "services/experiment/limits/places.h"
#include "services/experiment/store/sqlite_upkeep.h"

namespace slipway::experiment::tables {
namespace {

using sqlite::Database;
using Blob = Database::Blob;

// A released entry never changes: a new version of the schema is a new entry.
constexpr const char* kMigrations[] = {R"sql(
  PRAGMA application_id = 0x536C6970;

  CREATE TABLE leader (
    installation_id TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    restored INTEGER NOT NULL);

  -- `ordinal` is the sequence of the created event. `phase` is 0 for a tombstone. `place` is a
  -- Place. Times are microseconds since 1970; `end_time` is 0 while the record is active.
  CREATE TABLE experiments (
    ordinal INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    namespace TEXT NOT NULL,
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    phase INTEGER NOT NULL,
    active INTEGER NOT NULL,
    place INTEGER NOT NULL,
    end_time INTEGER NOT NULL,
    record BLOB NOT NULL);
  CREATE INDEX experiments_by_namespace ON experiments (namespace);
  CREATE INDEX experiments_by_owner ON experiments (owner);
  CREATE INDEX experiments_by_name ON experiments (name);
  CREATE INDEX experiments_by_phase ON experiments (phase);
  CREATE INDEX active_experiments ON experiments (active) WHERE active = 1;
  CREATE INDEX experiments_by_place ON experiments (namespace, place) WHERE place > 0;
  CREATE INDEX experiments_by_end ON experiments (end_time) WHERE end_time > 0;

  CREATE TABLE tags (
    tag TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    PRIMARY KEY (tag, ordinal)) WITHOUT ROWID;

  CREATE TABLE requests (
    owner TEXT NOT NULL,
    namespace TEXT NOT NULL,
    request_id TEXT NOT NULL,
    experiment_id TEXT NOT NULL,
    removal_time INTEGER,
    spec BLOB NOT NULL,
    UNIQUE (owner, namespace, request_id));
  CREATE INDEX requests_by_experiment ON requests (experiment_id);
  CREATE INDEX requests_by_removal ON requests (removal_time) WHERE removal_time IS NOT NULL;

  CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    experiment_id TEXT NOT NULL,
    event BLOB NOT NULL);
  CREATE INDEX events_by_experiment ON events (experiment_id);

  -- One row. The log is whole only after this sequence.
  CREATE TABLE event_floor (sequence INTEGER NOT NULL);
  INSERT INTO event_floor VALUES (0);

  -- Experiments of which only events are left.
  CREATE TABLE removed (last_sequence INTEGER PRIMARY KEY, experiment_id TEXT NOT NULL);

  CREATE TABLE catalog (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    value BLOB NOT NULL,
    UNIQUE (kind, name));
)sql"};

// A page ends once it is this large: gRPC clients take 4 MiB by default.
constexpr int kFullPageBytes = 1 << 20;
constexpr int kMaxEventsInPage = 500;

template <typename Message>
absl::StatusOr<Message> Parse(const SQLite::Column& column) {
  Message message;
  const void* bytes = column.getBlob();
  if (message.ParseFromArray(bytes, column.getBytes())) return message;
  return absl::DataLossError(absl::StrCat("a stored ", column.getName(), " is unreadable"));
}

uint64_t Head(Database& database) {
  SQLite::Statement& row = database.Query(
      "SELECT max(sequence, coalesce((SELECT max(sequence) FROM events), 0)) FROM event_floor");
  row.executeStep();
  return row.getColumn(0).getInt64();
}

int64_t EndTime(const Record& record) {
  if (IsActive(record)) return 0;
  return absl::ToUnixMicros(FromProto(record.experiment().status().end_time()));
}

// Where a page begins, for a cursor that is not past the head.
absl::StatusOr<uint64_t> Resume(Database& database, uint64_t cursor, const std::string& id) {
  const uint64_t floor = EventFloor(database);
  if (cursor >= floor) return cursor;
  if (cursor == 0) return id.empty() ? floor : 0;
  SQLite::Statement& own =
      database.Query("SELECT 1 FROM events WHERE sequence = ? AND experiment_id = ?", cursor, id);
  if (own.executeStep()) return cursor;
  return CursorBelowFloor(cursor);
}

const v1::Meta& MetaOf(const Record& record) { return record.experiment().spec().meta(); }

int ListedPhase(const Record& record) {
  return record.deleted() ? 0 : record.experiment().status().phase();
}

void InsertTags(Database& database, const Record& record) {
  for (const std::string& tag : MetaOf(record).tags()) {
    database.Execute("INSERT OR IGNORE INTO tags SELECT ?, ordinal FROM experiments WHERE id = ?",
                     tag, record.experiment().id());
  }
}

void RemoveTags(Database& database, const std::string& id,
                const google::protobuf::RepeatedPtrField<std::string>& tags) {
  for (const std::string& tag : tags) {
    database.Execute(
        "DELETE FROM tags WHERE tag = ? AND ordinal = (SELECT ordinal FROM experiments WHERE id = "
        "?)",
        tag, id);
  }
}

// Names only the filters in use, so that SQLite can walk one of their indexes backwards.
std::string ListSql(const ListQuery& query) {
  std::string sql = query.tag.empty()
                        ? "SELECT ordinal, record FROM experiments WHERE phase != 0"
                        : "SELECT ordinal, record FROM tags CROSS JOIN experiments USING (ordinal) "
                          "WHERE phase != 0 AND tag = ?1";
  if (!query.name.empty()) sql += " AND name = ?2";
  if (query.phase != v1::PHASE_UNSPECIFIED) sql += " AND phase = ?3";
  if (!query.owner.empty()) sql += " AND owner = ?4";
  if (!query.name_space.empty()) sql += " AND namespace = ?5";
  // With its index, all their experiments would have to be sorted for each page.
  if (!query.name_spaces.empty()) sql += " AND +namespace IN (SELECT value FROM json_each(?5))";
  return sql + " AND ordinal < ?6 ORDER BY ordinal DESC";
}

// Whether the experiment had ended by `cursor`.
absl::StatusOr<bool> HadEnded(Database& database, const v1::ListEventsRequest& request,
                              uint64_t cursor) {
  // Its last event up to the cursor, or else its first.
  SQLite::Statement& row = database.Query(
      "SELECT event FROM events WHERE sequence = coalesce("
      "(SELECT max(sequence) FROM events WHERE experiment_id = ?1 AND sequence <= ?2), "
      "(SELECT min(sequence) FROM events WHERE experiment_id = ?1))",
      request.experiment_id(), cursor);
  if (!row.executeStep()) return NoSuchExperiment(request.experiment_id());
  ASSIGN_OR_RETURN(const v1::Event event, Parse<v1::Event>(row.getColumn(0)));
  if (!request.namespace_().empty() && request.namespace_() != event.namespace_()) {
    return NoSuchExperiment(request.experiment_id());
  }
  return IsLastStep(event);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Open(const std::string& path) {
  return Database::Open(path, kMigrations);
}

int FormatVersion() { return std::ssize(kMigrations); }

absl::StatusOr<Record> GetRecord(Database& database, const std::string& id) {
  SQLite::Statement& row = database.Query("SELECT record FROM experiments WHERE id = ?", id);
  if (!row.executeStep()) return NoSuchExperiment(id);
  return Parse<Record>(row.getColumn(0));
}

void InsertRecord(Database& database, const Record& record) {
  const v1::Experiment& experiment = record.experiment();
  database.Execute("INSERT INTO experiments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   experiment.status().sequence(), experiment.id(), MetaOf(record).namespace_(),
                   experiment.owner(), MetaOf(record).name(), ListedPhase(record), IsActive(record),
                   static_cast<int>(PlaceOf(record)), EndTime(record),
                   Blob{record.SerializeAsString()});
  InsertTags(database, record);
}

void UpdateRecord(Database& database, const Record& record,
                  const google::protobuf::RepeatedPtrField<std::string>& old_tags) {
  const std::string& id = record.experiment().id();
  database.Execute(
      "UPDATE experiments SET name = ?, phase = ?, active = ?, place = ?, end_time = ?, record = ? "
      "WHERE id = ?",
      MetaOf(record).name(), ListedPhase(record), IsActive(record),
      static_cast<int>(PlaceOf(record)), EndTime(record), Blob{record.SerializeAsString()}, id);
  if (std::ranges::equal(old_tags, MetaOf(record).tags())) return;
  RemoveTags(database, id, old_tags);
  InsertTags(database, record);
}

void RemoveRecord(Database& database, const Record& record) {
  const std::string& id = record.experiment().id();
  RemoveTags(database, id, MetaOf(record).tags());
  database.Execute("DELETE FROM experiments WHERE id = ?", id);
  database.Execute("INSERT INTO removed VALUES (?, ?)", record.experiment().status().sequence(),
                   id);
  database.Execute("UPDATE requests SET removal_time = ? WHERE experiment_id = ?",
                   absl::ToUnixMicros(absl::Now()), id);
}

absl::StatusOr<ListPage> List(Database& database, const ListQuery& query) {
  ListPage page{.sequence = Head(database)};
  const uint64_t before = query.cursor == 0 ? std::numeric_limits<int64_t>::max() : query.cursor;
  const std::string name_spaces =
      query.name_spaces.empty() ? query.name_space : nlohmann::json(query.name_spaces).dump();
  SQLite::Statement& row = database.Query(ListSql(query), query.tag, query.name, int{query.phase},
                                          query.owner, name_spaces, before);
  uint64_t last = 0;
  int bytes = 0;
  while (row.executeStep()) {
    if (std::ssize(page.experiments) >= query.limit || bytes >= kFullPageBytes) {
      page.next = last;
      break;
    }
    ASSIGN_OR_RETURN(Record record, Parse<Record>(row.getColumn(1)));
    last = row.getColumn(0).getInt64();
    bytes += static_cast<int>(record.experiment().ByteSizeLong());
    page.experiments.push_back(std::move(*record.mutable_experiment()));
  }
  return page;
}

absl::StatusOr<std::vector<RecordPtr>> ListActive(Database& database) {
  SQLite::Statement& row =
      database.Query("SELECT record FROM experiments WHERE active = 1 ORDER BY ordinal");
  std::vector<RecordPtr> records;
  while (row.executeStep()) {
    ASSIGN_OR_RETURN(Record record, Parse<Record>(row.getColumn(0)));
    records.push_back(std::make_shared<const Record>(std::move(record)));
  }
  return records;
}

std::map<v1::Phase, int64_t> CountByPhase(Database& database) {
  SQLite::Statement& row =
      database.Query("SELECT phase, count(*) FROM experiments WHERE phase > 0 GROUP BY phase");
  std::map<v1::Phase, int64_t> counts;
  while (row.executeStep()) {
    counts[static_cast<v1::Phase>(row.getColumn(0).getInt())] = row.getColumn(1).getInt64();
  }
  return counts;
}

absl::StatusOr<std::optional<PastRequest>> FindRequest(Database& database, const RequestKey& key) {
  SQLite::Statement& row = database.Query(
      "SELECT experiment_id, spec FROM requests WHERE owner = ? AND namespace = ? AND request_id = "
      "?",
      key.owner, key.name_space, key.request_id);
  if (!row.executeStep()) return std::nullopt;
  ASSIGN_OR_RETURN(v1::ExperimentSpec spec, Parse<v1::ExperimentSpec>(row.getColumn(1)));
  return PastRequest{row.getColumn(0).getString(), std::move(spec)};
}

void InsertRequest(Database& database, const RequestKey& key, const Record& record) {
  database.Execute("INSERT INTO requests VALUES (?, ?, ?, ?, NULL, ?)", key.owner, key.name_space,
                   key.request_id, record.experiment().id(),
                   Blob{record.experiment().spec().SerializeAsString()});
}

void AppendEvents(Database& database, std::vector<v1::Event>& events, Record& record) {
  uint64_t sequence = Head(database);
  for (v1::Event& event : events) {
    event.set_sequence(++sequence);
    database.Execute("INSERT INTO events VALUES (?, ?, ?)", sequence, event.experiment_id(),
                     Blob{event.SerializeAsString()});
    record.mutable_experiment()->mutable_status()->set_sequence(sequence);
  }
}

absl::StatusOr<v1::ListEventsResponse> ListEvents(Database& database,
                                                  const v1::ListEventsRequest& request) {
  v1::ListEventsResponse page;
  page.set_head(Head(database));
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

  SQLite::Statement& row =
      id.empty()
          ? database.Query("SELECT event FROM events WHERE sequence > ? ORDER BY sequence", cursor)
          : database.Query(
                "SELECT event FROM events WHERE experiment_id = ? AND sequence > ? ORDER BY "
                "sequence",
                id, cursor);
  int bytes = 0;
  while (row.executeStep()) {
    if (page.events().size() >= kMaxEventsInPage || bytes >= kFullPageBytes) {
      page.set_sequence(page.events().rbegin()->sequence());
      break;
    }
    ASSIGN_OR_RETURN(*page.add_events(), Parse<v1::Event>(row.getColumn(0)));
    bytes += row.getColumn(0).getBytes();
  }
  return page;
}

Lead TakeLead(Database& database) {
  database.Execute("INSERT INTO leader SELECT ?, 0, 0 WHERE NOT EXISTS (SELECT * FROM leader)",
                   RandomName(12));
  // The clock keeps epochs rising when the store is put back to an earlier state.
  database.Execute("UPDATE leader SET epoch = max(epoch + 1, ?)", absl::ToUnixMicros(absl::Now()));
  SQLite::Statement& row = database.Query("SELECT installation_id, epoch, restored FROM leader");
  row.executeStep();
  return {row.getColumn(0).getString(), static_cast<uint64_t>(row.getColumn(1).getInt64()),
          Head(database), row.getColumn(2).getInt() != 0};
}

}  // namespace slipway::experiment::tables
