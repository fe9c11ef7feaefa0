#include "services/experiment/store/sql/schema.h"

#include "absl/strings/str_replace.h"

namespace slipway::experiment {
namespace {

// A released entry never changes: a new version of the format is a new entry. What is between /*
// and */ is for PostgreSQL alone; SQLite ends every index with the table's key by itself.
constexpr const char* kMigrations[] = {R"sql(
  PRAGMA application_id = 0x536C6970;

  -- One row.
  CREATE TABLE leader (
    installation_id TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    restored INTEGER NOT NULL);

  -- `ordinal` is the sequence of the created event. `phase` is 0 for a tombstone. `place` is a
  -- QuotaState. Times are microseconds since 1970; `end_time` is 0 while the record is active.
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
  CREATE INDEX experiments_by_namespace ON experiments (namespace/*, ordinal*/);
  CREATE INDEX experiments_by_owner ON experiments (owner/*, ordinal*/);
  CREATE INDEX experiments_by_name ON experiments (name/*, ordinal*/);
  CREATE INDEX experiments_by_phase ON experiments (phase/*, ordinal*/);
  CREATE INDEX active_experiments ON experiments (active/*, ordinal*/) WHERE active = 1;
  CREATE INDEX experiments_by_place ON experiments (namespace, place/*, ordinal*/) WHERE place > 0;
  CREATE INDEX experiments_by_end ON experiments (end_time) WHERE end_time > 0;

  CREATE TABLE tags (
    tag TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    PRIMARY KEY (tag, ordinal)) WITHOUT ROWID;

  -- `ordinal` is that of the experiment.
  CREATE TABLE requests (
    ordinal INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    namespace TEXT NOT NULL,
    request_id TEXT NOT NULL,
    experiment_id TEXT NOT NULL,
    removal_time INTEGER,
    spec BLOB NOT NULL,
    UNIQUE (owner, namespace, request_id));
  CREATE INDEX requests_by_removal ON requests (removal_time) WHERE removal_time IS NOT NULL;

  CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    experiment_id TEXT NOT NULL,
    event BLOB NOT NULL);
  CREATE INDEX events_by_experiment ON events (experiment_id/*, sequence*/);

  -- One row. The log is whole only after this sequence.
  CREATE TABLE event_floor (sequence INTEGER NOT NULL);
  INSERT INTO event_floor VALUES (0);

  -- How many experiments had each phase at one recent sequence, so that a start need not count.
  CREATE TABLE totals (phase INTEGER PRIMARY KEY, sequence INTEGER NOT NULL, experiments INTEGER NOT NULL);

  -- Experiments of which only events are left.
  CREATE TABLE removed (last_sequence INTEGER PRIMARY KEY, experiment_id TEXT NOT NULL);

  -- Uploaded code. Each snapshot has uses, or else is spare. `owner` uploaded a spare one.
  CREATE TABLE snapshots (id TEXT PRIMARY KEY, archive BLOB NOT NULL);
  CREATE TABLE snapshot_uses (
    snapshot TEXT NOT NULL,
    experiment_id TEXT NOT NULL,
    PRIMARY KEY (snapshot, experiment_id)) WITHOUT ROWID;
  CREATE TABLE spare_snapshots (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    since INTEGER NOT NULL);

  CREATE TABLE catalog (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    value BLOB NOT NULL,
    UNIQUE (kind, name));
)sql",
                                       R"sql(
  -- Attempts that a later one has followed. A record of format 1 holds its own until it next changes.
  CREATE TABLE attempts (
    experiment_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    summary BLOB NOT NULL,
    attempt BLOB NOT NULL,
    PRIMARY KEY (experiment_id, number));

  -- How many of a namespace's experiments have each `place` but 0, so that a create need not count.
  CREATE TABLE quota_usage (
    namespace TEXT NOT NULL,
    place INTEGER NOT NULL,
    experiments INTEGER NOT NULL,
    PRIMARY KEY (namespace, place)) WITHOUT ROWID;
  INSERT INTO quota_usage
    SELECT namespace, place, count(*) FROM experiments WHERE place > 0 GROUP BY namespace, place;
)sql"};

}  // namespace

absl::Span<const char* const> Migrations() { return kMigrations; }

// PostgreSQL's own text cannot hold a NUL, and sorts by a locale.
std::string ForPostgres(const char* migration) {
  return absl::StrReplaceAll(migration, {{"TEXT", "BYTEA"},
                                         {"BLOB", "BYTEA"},
                                         {"INTEGER", "BIGINT"},
                                         {" WITHOUT ROWID", ""},
                                         {"PRAGMA", "-- PRAGMA"},
                                         {"/*", ""},
                                         {"*/", ""}});
}

}  // namespace slipway::experiment
