#include "services/experiment/store/sqlite_upkeep.h"

#include "common/base/proto_time.h"
#include "common/sqlite/database.h"

namespace slipway::experiment::tables {
namespace {

using sqlite::Database;

// SQLite uses a partial index only for a query that repeats its condition.
constexpr char kFromPlaces[] = " FROM experiments INDEXED BY experiments_by_place WHERE place > 0";

std::vector<std::string> FirstColumn(SQLite::Statement& row) {
  std::vector<std::string> values;
  while (row.executeStep()) values.push_back(row.getColumn(0).getString());
  return values;
}

// This and the next two say whether they stopped at the limit.
bool RaiseFloor(Database& database, const Horizon& horizon) {
  uint64_t floor = EventFloor(database);
  SQLite::Statement& row =
      database.Query("SELECT sequence, event FROM events WHERE sequence > ? ORDER BY 1 LIMIT ?",
                     floor, horizon.limit);
  int passed = 0;
  for (v1::Event event; row.executeStep(); ++passed) {
    // An unreadable one must not hold the floor down for good.
    const bool readable = event.ParseFromString(row.getColumn(1).getString());
    if (readable && FromProto(event.time()) >= horizon.events) break;
    floor = row.getColumn(0).getInt64();
  }
  if (passed > 0) database.Execute("UPDATE event_floor SET sequence = ?", floor);
  return passed == horizon.limit;
}

// Each experiment's go together, so that a watch of it is whole or finds nothing.
bool DropEvents(Database& database, int limit) {
  const uint64_t floor = EventFloor(database);
  for (int dropped = 0; dropped < limit; ++dropped) {
    SQLite::Statement& row = database.Query(
        "SELECT last_sequence, experiment_id FROM removed WHERE last_sequence <= ? LIMIT 1", floor);
    if (!row.executeStep()) return false;
    const int64_t last_sequence = row.getColumn(0).getInt64();
    const std::string id = row.getColumn(1).getString();
    database.Execute("DELETE FROM removed WHERE last_sequence = ?", last_sequence);
    dropped += database.Query("DELETE FROM events WHERE experiment_id = ?", id).exec();
  }
  return true;
}

bool DropRequests(Database& database, const Horizon& horizon) {
  SQLite::Statement& drop = database.Query(
      "DELETE FROM requests WHERE rowid IN "
      "(SELECT rowid FROM requests WHERE removal_time < ? LIMIT ?)",
      absl::ToUnixMicros(horizon.requests), horizon.limit);
  return drop.exec() == horizon.limit;
}

}  // namespace

Usage UsageOf(Database& database, const std::string& name_space) {
  SQLite::Statement& row = database.Query(
      std::string("SELECT place, count(*)") + kFromPlaces + " AND namespace = ? GROUP BY place",
      name_space);
  Usage usage;
  while (row.executeStep()) {
    usage[static_cast<Place>(row.getColumn(0).getInt())] = row.getColumn(1).getInt64();
  }
  return usage;
}

std::string FirstAwaiting(Database& database, const std::string& name_space) {
  SQLite::Statement& row =
      database.Query(std::string("SELECT id") + kFromPlaces +
                         " AND namespace = ? AND place = ? ORDER BY ordinal LIMIT 1",
                     name_space, static_cast<int>(Place::kAwaited));
  return row.executeStep() ? row.getColumn(0).getString() : "";
}

std::vector<std::string> ListWaitingNamespaces(Database& database) {
  return FirstColumn(
      database.Query(std::string("SELECT DISTINCT namespace") + kFromPlaces + " AND place = ?",
                     static_cast<int>(Place::kAwaited)));
}

uint64_t EventFloor(Database& database) {
  SQLite::Statement& row = database.Query("SELECT sequence FROM event_floor");
  row.executeStep();
  return row.getColumn(0).getInt64();
}

std::vector<std::string> ListEndedBefore(Database& database, absl::Time time, int limit) {
  return FirstColumn(database.Query(
      "SELECT id FROM experiments WHERE end_time > 0 AND end_time < ? ORDER BY end_time LIMIT ?",
      absl::ToUnixMicros(time), limit));
}

bool Prune(Database& database, const Horizon& horizon) {
  const bool more_to_pass = RaiseFloor(database, horizon);
  const bool more_events = DropEvents(database, horizon.limit);
  const bool more_requests = DropRequests(database, horizon);
  return more_to_pass || more_events || more_requests;
}

}  // namespace slipway::experiment::tables
