#include "services/experiment/store/sql/snapshot_tables.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/spec/violations.h"

namespace slipway::experiment::tables {
namespace {

// Quotas count experiments, so this bounds what a user can store without one.
constexpr int64_t kMaxSpareBytes = 1 << 30;
constexpr int64_t kMaxSpareSnapshots = 1000;

void SpareIfUnused(Sql& database, const std::string& id, const std::string& owner, size_t bytes) {
  if (database.QueryInteger("SELECT 1 FROM snapshot_uses WHERE snapshot = ? LIMIT 1", id) > 0) {
    return;
  }
  database.Execute(
      "INSERT INTO spare_snapshots VALUES (?, ?, ?, ?) "
      "ON CONFLICT (id) DO UPDATE SET since = excluded.since",
      id, owner, bytes, absl::ToUnixMicros(absl::Now()));
}

absl::Status RequireRoom(Sql& database, const std::string& owner, int64_t bytes) {
  const auto row = database.Query(
      "SELECT count(*), CAST(sum(bytes) AS BIGINT) FROM spare_snapshots WHERE owner = ?", owner);
  row->Next();
  if (row->Integer(0) < kMaxSpareSnapshots && row->Integer(1) + bytes <= kMaxSpareBytes) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      owner, " has uploaded ", row->Integer(0), " snapshots that no experiment uses; the limit is ",
      kMaxSpareSnapshots, ", or ", kMaxSpareBytes >> 20, " MiB, and each expires after a day"));
}

}  // namespace

absl::Status PutSnapshot(Sql& database, const std::string& id, const std::string& owner,
                         const std::string& archive) {
  if (!CheckSnapshot(database, id).ok()) {
    RETURN_IF_ERROR(RequireRoom(database, owner, std::ssize(archive)));
    database.Execute("INSERT INTO snapshots VALUES (?, ?)", id, Sql::Blob{archive});
  }
  SpareIfUnused(database, id, owner, archive.size());
  return absl::OkStatus();
}

absl::Status CheckSnapshot(Sql& database, const std::string& id) {
  if (database.QueryInteger("SELECT 1 FROM snapshots WHERE id = ?", id) > 0)
    return absl::OkStatus();
  return BadRequest("code.snapshot",
                    "has not been uploaded to this server, or has expired; upload it, as `slipway "
                    "submit --code DIR` does");
}

absl::StatusOr<std::string> GetSnapshot(Sql& database, const std::string& id) {
  const auto row = database.Query("SELECT archive FROM snapshots WHERE id = ?", id);
  if (!row->Next()) return absl::NotFoundError("there is no snapshot " + id);
  return std::string(row->Bytes(0));
}

absl::Status MoveSnapshotUse(Sql& database, const std::string& experiment_id,
                             const std::string& before, const std::string& after) {
  if (before == after) return absl::OkStatus();
  if (!after.empty()) {
    RETURN_IF_ERROR(CheckSnapshot(database, after));
    database.Execute("INSERT INTO snapshot_uses VALUES (?, ?)", after, experiment_id);
    database.Execute("DELETE FROM spare_snapshots WHERE id = ?", after);
  }
  if (!before.empty()) {
    database.Execute("DELETE FROM snapshot_uses WHERE snapshot = ? AND experiment_id = ?", before,
                     experiment_id);
    SpareIfUnused(database, before, "", 0);
  }
  return absl::OkStatus();
}

bool DropSpareSnapshot(Sql& database, absl::Time time) {
  const auto row = database.Query("SELECT id FROM spare_snapshots WHERE since < ? LIMIT 1",
                                  absl::ToUnixMicros(time));
  if (!row->Next()) return false;
  const std::string id(row->Bytes(0));
  database.Execute("DELETE FROM spare_snapshots WHERE id = ?", id);
  database.Execute("DELETE FROM snapshots WHERE id = ?", id);
  return true;
}

}  // namespace slipway::experiment::tables
