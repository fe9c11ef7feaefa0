#include "services/experiment/store/sql/upkeep.h"

#include "common/base/proto_time.h"
#include "services/experiment/store/sql/index_tables.h"
#include "services/experiment/store/sql/snapshot_tables.h"
#include "services/experiment/store/sql/sweep_tables.h"

namespace slipway::experiment::tables {
namespace {

std::vector<std::string> FirstColumn(const std::unique_ptr<Sql::Rows>& row) {
  std::vector<std::string> values;
  while (row->Next()) values.emplace_back(row->Bytes(0));
  return values;
}

int CountRows(const std::unique_ptr<Sql::Rows>& row) {
  int count = 0;
  while (row->Next()) ++count;
  return count;
}

// This and the next two say whether they stopped at the limit.
bool RaiseFloor(Sql& database, const PruneCutoffs& cutoffs) {
  uint64_t floor = EventFloor(database);
  const auto row =
      database.Query("SELECT sequence, event FROM events WHERE sequence > ? ORDER BY 1 LIMIT ?",
                     floor, cutoffs.limit);
  int passed = 0;
  for (v1::Event event; row->Next(); ++passed) {
    // An unreadable one must not hold the floor down for good.
    const bool readable = event.ParseFromString(std::string(row->Bytes(1)));
    if (readable && FromProto(event.time()) >= cutoffs.events) break;
    floor = row->Integer(0);
  }
  if (passed > 0) database.Execute("UPDATE event_floor SET sequence = ?", floor);
  return passed == cutoffs.limit;
}

// Each experiment's go together, so that a watch of it is whole or finds nothing.
bool DropEvents(Sql& database, int limit) {
  const uint64_t floor = EventFloor(database);
  for (int dropped = 0; dropped < limit; ++dropped) {
    const auto row = database.Query(
        "SELECT last_sequence, experiment_id FROM removed WHERE last_sequence <= ? LIMIT 1", floor);
    if (!row->Next()) return false;
    const int64_t last_sequence = row->Integer(0);
    const std::string id = std::string(row->Bytes(1));
    database.Execute("DELETE FROM removed WHERE last_sequence = ?", last_sequence);
    dropped +=
        CountRows(database.Query("DELETE FROM events WHERE experiment_id = ? RETURNING 1", id));
  }
  return true;
}

bool DropRequests(Sql& database, const PruneCutoffs& cutoffs) {
  return CountRows(database.Query(
             "DELETE FROM requests WHERE ordinal IN "
             "(SELECT ordinal FROM requests WHERE removal_time < ? LIMIT ?) RETURNING 1",
             absl::ToUnixMicros(cutoffs.requests), cutoffs.limit)) >= cutoffs.limit;
}

}  // namespace

QuotaUsage UsageOf(Sql& database, const std::string& name_space) {
  const auto row =
      database.Query("SELECT place, experiments FROM quota_usage WHERE namespace = ?", name_space);
  QuotaUsage usage;
  while (row->Next()) {
    usage[static_cast<QuotaState>(row->Integer(0))] = row->Integer(1);
  }
  return usage;
}

void MoveUsage(Sql& database, const std::string& name_space, QuotaState from, QuotaState to) {
  if (from == to) return;
  for (const auto& [state, change] : {std::pair(from, -1), std::pair(to, 1)}) {
    if (state == QuotaState::kNone) continue;
    database.Execute(
        "INSERT INTO quota_usage VALUES (?, ?, ?) ON CONFLICT (namespace, place) "
        "DO UPDATE SET experiments = quota_usage.experiments + excluded.experiments",
        name_space, static_cast<int>(state), change);
  }
}

uint64_t EventFloor(Sql& database) {
  return database.QueryInteger("SELECT sequence FROM event_floor");
}

std::vector<std::string> ListEndedBefore(Sql& database, absl::Time time, int limit) {
  return FirstColumn(database.Query(
      "SELECT id FROM experiments WHERE end_time > 0 AND end_time < ? ORDER BY end_time LIMIT ?",
      absl::ToUnixMicros(time), limit));
}

bool Prune(Sql& database, const PruneCutoffs& cutoffs) {
  database.Execute("DELETE FROM quota_usage WHERE experiments = 0");
  PruneCreateTimes(database);
  const bool more_to_pass = RaiseFloor(database, cutoffs);
  const bool more_events = DropEvents(database, cutoffs.limit);
  const bool more_requests = DropRequests(database, cutoffs);
  const bool more_snapshots = DropSpareSnapshot(database, cutoffs.snapshots);
  const bool more_sweeps = DropEndedSweep(database, cutoffs.sweeps);
  return more_to_pass || more_events || more_requests || more_snapshots || more_sweeps;
}

}  // namespace slipway::experiment::tables
