#include "services/experiment/store/sql/schema.h"

#include "absl/strings/str_replace.h"

namespace slipway::experiment {
namespace {

// A word that the two databases spell differently.
struct DialectWord {
  const char* placeholder;
  const char* sqlite;
  const char* postgres;
};

constexpr DialectWord kDialectWords[] = {
    // PostgreSQL's own text cannot hold a NUL, and sorts by a locale.
    {"$TEXT", "TEXT", "BYTEA"},
    {"$BLOB", "BLOB", "BYTEA"},
    {"$INTEGER", "INTEGER", "BIGINT"},
    {"$WITHOUT_ROWID", "WITHOUT ROWID", ""},
    {"$APPLICATION_ID", "PRAGMA application_id = 0x536C6970;", ""},
    // SQLite ends every index with the table's key by itself.
    {"$THEN_ORDINAL", "", ", ordinal"},
    {"$THEN_SEQUENCE", "", ", sequence"},
};

// A released entry never changes: a new version of the format is a new entry.
constexpr const char* kMigrations[] = {R"sql(
  $APPLICATION_ID

  -- One row.
  CREATE TABLE leader (
    installation_id $TEXT NOT NULL,
    epoch $INTEGER NOT NULL,
    restored $INTEGER NOT NULL);

  -- `ordinal` is the sequence of the created event. `phase` is 0 for a tombstone. `place` is a
  -- QuotaState. Times are microseconds since 1970; `end_time` is 0 while the record is active.
  CREATE TABLE experiments (
    ordinal $INTEGER PRIMARY KEY,
    id $TEXT NOT NULL UNIQUE,
    namespace $TEXT NOT NULL,
    owner $TEXT NOT NULL,
    name $TEXT NOT NULL,
    phase $INTEGER NOT NULL,
    active $INTEGER NOT NULL,
    place $INTEGER NOT NULL,
    end_time $INTEGER NOT NULL,
    record $BLOB NOT NULL);
  CREATE INDEX experiments_by_namespace ON experiments (namespace$THEN_ORDINAL);
  CREATE INDEX experiments_by_owner ON experiments (owner$THEN_ORDINAL);
  CREATE INDEX experiments_by_name ON experiments (name$THEN_ORDINAL);
  CREATE INDEX experiments_by_phase ON experiments (phase$THEN_ORDINAL);
  CREATE INDEX active_experiments ON experiments (active$THEN_ORDINAL) WHERE active = 1;
  CREATE INDEX experiments_by_place ON experiments (namespace, place$THEN_ORDINAL) WHERE place > 0;
  CREATE INDEX experiments_by_end ON experiments (end_time) WHERE end_time > 0;

  CREATE TABLE tags (
    tag $TEXT NOT NULL,
    ordinal $INTEGER NOT NULL,
    PRIMARY KEY (tag, ordinal)) $WITHOUT_ROWID;

  -- `ordinal` is that of the experiment.
  CREATE TABLE requests (
    ordinal $INTEGER PRIMARY KEY,
    owner $TEXT NOT NULL,
    namespace $TEXT NOT NULL,
    request_id $TEXT NOT NULL,
    experiment_id $TEXT NOT NULL,
    removal_time $INTEGER,
    spec $BLOB NOT NULL,
    UNIQUE (owner, namespace, request_id));
  CREATE INDEX requests_by_removal ON requests (removal_time) WHERE removal_time IS NOT NULL;

  CREATE TABLE events (
    sequence $INTEGER PRIMARY KEY,
    experiment_id $TEXT NOT NULL,
    event $BLOB NOT NULL);
  CREATE INDEX events_by_experiment ON events (experiment_id$THEN_SEQUENCE);

  -- One row. The log is whole only after this sequence.
  CREATE TABLE event_floor (sequence $INTEGER NOT NULL);
  INSERT INTO event_floor VALUES (0);

  -- How many experiments had each phase at one recent sequence, so that a start need not count.
  CREATE TABLE totals (phase $INTEGER PRIMARY KEY, sequence $INTEGER NOT NULL, experiments $INTEGER NOT NULL);

  -- Experiments of which only events are left.
  CREATE TABLE removed (last_sequence $INTEGER PRIMARY KEY, experiment_id $TEXT NOT NULL);

  -- Uploaded code. Each snapshot has uses, or else is spare. `owner` uploaded a spare one.
  CREATE TABLE snapshots (id $TEXT PRIMARY KEY, archive $BLOB NOT NULL);
  CREATE TABLE snapshot_uses (
    snapshot $TEXT NOT NULL,
    experiment_id $TEXT NOT NULL,
    PRIMARY KEY (snapshot, experiment_id)) $WITHOUT_ROWID;
  CREATE TABLE spare_snapshots (
    id $TEXT PRIMARY KEY,
    owner $TEXT NOT NULL,
    bytes $INTEGER NOT NULL,
    since $INTEGER NOT NULL);

  CREATE TABLE catalog (
    kind $TEXT NOT NULL,
    name $TEXT NOT NULL,
    value $BLOB NOT NULL,
    UNIQUE (kind, name));
)sql",
                                       R"sql(
  -- Attempts that a later one has followed. A record of format 1 holds its own until it next changes.
  CREATE TABLE attempts (
    experiment_id $TEXT NOT NULL,
    number $INTEGER NOT NULL,
    summary $BLOB NOT NULL,
    attempt $BLOB NOT NULL,
    PRIMARY KEY (experiment_id, number));

  -- How many of a namespace's experiments have each `place` but 0, so that a create need not count.
  CREATE TABLE quota_usage (
    namespace $TEXT NOT NULL,
    place $INTEGER NOT NULL,
    experiments $INTEGER NOT NULL,
    PRIMARY KEY (namespace, place)) $WITHOUT_ROWID;
  INSERT INTO quota_usage
    SELECT namespace, place, count(*) FROM experiments WHERE place > 0 GROUP BY namespace, place;
)sql",
                                       R"sql(
  -- A QueueEntry for each experiment that is only queued. Those have 2 for `active`. One that an
  -- earlier format had queued comes here when it next changes.
  CREATE TABLE queued (ordinal $INTEGER PRIMARY KEY, entry $BLOB NOT NULL);

  -- Each change gives its row the highest `version`. A target's own row has an empty namespace.
  CREATE TABLE queue_settings (
    target $TEXT NOT NULL,
    namespace $TEXT NOT NULL,
    version $INTEGER NOT NULL UNIQUE,
    settings $BLOB NOT NULL,
    PRIMARY KEY (target, namespace));

  -- The account of use, from which nothing is removed. `ordinal` is that of the experiment, and
  -- `end_time` is the greatest integer while the attempt holds.
  CREATE TABLE holdings (
    ordinal $INTEGER NOT NULL,
    attempt $INTEGER NOT NULL,
    start_time $INTEGER NOT NULL,
    end_time $INTEGER NOT NULL,
    entry $BLOB NOT NULL,
    PRIMARY KEY (ordinal, attempt)) $WITHOUT_ROWID;
  CREATE INDEX holdings_by_end ON holdings (end_time, ordinal, attempt, start_time);
)sql",
                                       R"sql(
  -- What an experiment is found by besides its columns: see TermsOf.
  DROP TABLE tags;
  CREATE TABLE terms (
    term $TEXT NOT NULL,
    ordinal $INTEGER NOT NULL,
    PRIMARY KEY (term, ordinal)) $WITHOUT_ROWID;

  -- For each second in which an experiment was created: the least ordinal created in or after it,
  -- and the greatest created in or before it.
  CREATE TABLE create_times (
    second $INTEGER PRIMARY KEY,
    first_ordinal $INTEGER NOT NULL,
    last_ordinal $INTEGER NOT NULL);

  -- While it has a row, the records after that ordinal are not in these two tables, and not sealed.
  CREATE TABLE backfill (ordinal $INTEGER NOT NULL);
  INSERT INTO backfill SELECT 0 WHERE EXISTS (SELECT 1 FROM experiments);
)sql",
                                       R"sql(
  -- `request_id` is empty for none, and `end_time` is 0 until it has ended.
  CREATE TABLE sweeps (
    ordinal $INTEGER PRIMARY KEY,
    id $TEXT NOT NULL UNIQUE,
    namespace $TEXT NOT NULL,
    owner $TEXT NOT NULL,
    name $TEXT NOT NULL,
    request_id $TEXT NOT NULL,
    end_time $INTEGER NOT NULL,
    sweep $BLOB NOT NULL);
  CREATE INDEX sweeps_by_namespace ON sweeps (namespace$THEN_ORDINAL);
  CREATE INDEX sweeps_by_name ON sweeps (name$THEN_ORDINAL);
  CREATE INDEX sweeps_by_request ON sweeps (request_id);
  CREATE INDEX sweeps_by_end ON sweeps (end_time);

  -- Apart, because it may be large and never changes.
  CREATE TABLE sweep_patterns (sweep_id $TEXT PRIMARY KEY, pattern $BLOB NOT NULL);

  CREATE TABLE trials (
    sweep_id $TEXT NOT NULL,
    number $INTEGER NOT NULL,
    trial $BLOB NOT NULL,
    PRIMARY KEY (sweep_id, number));
)sql"};

}  // namespace

int LatestFormat() { return std::size(kMigrations); }

std::vector<std::string> Migrations(Dialect dialect) {
  std::vector<std::pair<const char*, const char*>> words;
  for (const DialectWord& word : kDialectWords) {
    words.emplace_back(word.placeholder, dialect == Dialect::kSqlite ? word.sqlite : word.postgres);
  }
  std::vector<std::string> migrations;
  for (const char* migration : kMigrations)
    migrations.push_back(absl::StrReplaceAll(migration, words));
  return migrations;
}

}  // namespace slipway::experiment
