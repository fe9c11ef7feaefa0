#include "services/experiment/store/sql/sweep_tables.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "services/experiment/model/experiment_view.h"
#include "services/experiment/store/sql/parse.h"
#include "services/experiment/store/sql/snapshot_tables.h"

namespace slipway::experiment::tables {
namespace {

const std::string& SnapshotIn(const Record& pattern) {
  return pattern.experiment().spec().code().snapshot();
}

}  // namespace

absl::Status InsertSweep(Sql& database, const StoredSweep& sweep, const Record& pattern,
                         const std::optional<RequestKey>& request) {
  if (request && !FindSweepRequest(database, *request).empty()) {
    return absl::AlreadyExistsError("the request id has been used");
  }
  const v1::Sweep& shown = sweep.shown();
  RETURN_IF_ERROR(MoveSnapshotUse(database, shown.id(), "", SnapshotIn(pattern)));
  database.Execute("INSERT INTO sweeps VALUES (?, ?, ?, ?, ?, ?, 0, ?)",
                   database.QueryInteger("SELECT max(ordinal) FROM sweeps") + 1, shown.id(),
                   shown.namespace_(), shown.owner(), shown.name(),
                   request ? request->request_id : "", Sql::Blob{sweep.SerializeAsString()});
  database.Execute("INSERT INTO sweep_patterns VALUES (?, ?)", shown.id(),
                   Sql::Blob{pattern.SerializeAsString()});
  return absl::OkStatus();
}

void UpdateSweep(Sql& database, const StoredSweep& sweep) {
  const v1::Sweep& shown = sweep.shown();
  database.Execute("UPDATE sweeps SET sweep = ? WHERE id = ?", Sql::Blob{sweep.SerializeAsString()},
                   shown.id());
  if (!shown.status().has_end_time()) return;
  database.Execute("UPDATE sweeps SET end_time = ? WHERE id = ?",
                   absl::ToUnixMicros(FromProto(shown.status().end_time())), shown.id());
  if (const absl::StatusOr<Record> pattern = GetSweepPattern(database, shown.id()); pattern.ok()) {
    MoveSnapshotUse(database, shown.id(), SnapshotIn(*pattern), "").IgnoreError();
  }
}

void RemoveSweep(Sql& database, const std::string& id) {
  database.Execute("DELETE FROM trials WHERE sweep_id = ?", id);
  database.Execute("DELETE FROM sweep_patterns WHERE sweep_id = ?", id);
  database.Execute("DELETE FROM sweeps WHERE id = ?", id);
}

bool DropEndedSweep(Sql& database, absl::Time time) {
  const auto row =
      database.Query("SELECT id FROM sweeps WHERE end_time > 0 AND end_time < ? LIMIT 1",
                     absl::ToUnixMicros(time));
  if (!row->Next()) return false;
  RemoveSweep(database, std::string(row->Bytes(0)));
  return true;
}

absl::Status CheckSweepStep(Sql& database, const SweepStep& step) {
  ASSIGN_OR_RETURN(const StoredSweep stored, GetSweep(database, step.sweep.shown().id()));
  const v1::SweepStatus& before = stored.shown().status();
  const bool follows =
      !before.has_end_time() && stored.cancelled() == step.sweep.cancelled() &&
      before.created() + std::ssize(step.experiments) == step.sweep.shown().status().created();
  return follows ? absl::OkStatus() : absl::AbortedError("the sweep has changed meanwhile");
}

void StoreSweepStep(Sql& database, const SweepStep& step) {
  UpdateSweep(database, step.sweep);
  for (const StoredTrial& trial : step.trials) {
    database.Execute(
        "INSERT INTO trials VALUES (?, ?, ?) ON CONFLICT (sweep_id, number) "
        "DO UPDATE SET trial = excluded.trial",
        step.sweep.shown().id(), trial.shown().number(), Sql::Blob{trial.SerializeAsString()});
  }
}

absl::StatusOr<StoredSweep> GetSweep(Sql& database, const std::string& id) {
  const auto row = database.Query("SELECT sweep FROM sweeps WHERE id = ?", id);
  if (!row->Next()) return NoSuchSweep(id);
  return Parse<StoredSweep>(row->Bytes(0));
}

absl::StatusOr<Record> GetSweepPattern(Sql& database, const std::string& id) {
  const auto row = database.Query("SELECT pattern FROM sweep_patterns WHERE sweep_id = ?", id);
  if (!row->Next()) return NoSuchSweep(id);
  return Parse<Record>(row->Bytes(0));
}

std::string FindSweepRequest(Sql& database, const RequestKey& key) {
  const auto row =
      database.Query("SELECT id FROM sweeps WHERE request_id = ? AND owner = ? AND namespace = ?",
                     key.request_id, key.owner, key.name_space);
  return row->Next() ? std::string(row->Bytes(0)) : "";
}

absl::StatusOr<SweepPage> ListSweeps(Sql& database, const SweepQuery& query) {
  std::string sql = "SELECT ordinal, sweep FROM sweeps WHERE ordinal < ?";
  std::vector<Sql::Value> values = {query.cursor.value_or(std::numeric_limits<int64_t>::max())};
  for (const std::string& name_space : query.namespaces) {
    sql += values.size() == 1 ? " AND namespace IN (?" : ", ?";
    values.emplace_back(name_space);
  }
  if (!query.namespaces.empty()) sql += ")";
  if (!query.name.empty()) {
    sql += " AND name = ?";
    values.emplace_back(query.name);
  }
  values.emplace_back(int64_t{query.limit} + 1);
  SweepPage page;
  int64_t bytes = 0;
  int64_t last = 0;
  for (const auto row = database.RunQuery(sql + " ORDER BY ordinal DESC LIMIT ?", values);
       row->Next(); last = row->Integer(0)) {
    if (std::ssize(page.sweeps) == query.limit || bytes > kFullPageBytes) {
      page.next = last;
      break;
    }
    bytes += std::ssize(row->Bytes(1));
    ASSIGN_OR_RETURN(page.sweeps.emplace_back(), Parse<StoredSweep>(row->Bytes(1)));
  }
  return page;
}

absl::StatusOr<std::vector<StoredSweep>> ListRunningSweeps(Sql& database) {
  std::vector<StoredSweep> sweeps;
  for (const auto row = database.Query("SELECT sweep FROM sweeps WHERE end_time = 0");
       row->Next();) {
    ASSIGN_OR_RETURN(sweeps.emplace_back(), Parse<StoredSweep>(row->Bytes(0)));
  }
  return sweeps;
}

absl::StatusOr<std::vector<StoredTrial>> ListTrials(Sql& database, const std::string& id, int first,
                                                    int limit) {
  std::vector<StoredTrial> trials;
  int64_t bytes = 0;
  for (const auto row = database.Query(
           "SELECT trial FROM trials WHERE sweep_id = ? AND number >= ? ORDER BY number LIMIT ?",
           id, first, limit);
       bytes < kFullPageBytes && row->Next();) {
    bytes += std::ssize(row->Bytes(0));
    ASSIGN_OR_RETURN(trials.emplace_back(), Parse<StoredTrial>(row->Bytes(0)));
  }
  return trials;
}

}  // namespace slipway::experiment::tables
