#include "services/experiment/store/sql/queue_tables.h"

#include <algorithm>

#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "services/experiment/model/queue_entry.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/store/sql/parse.h"

namespace slipway::experiment::tables {
namespace {

// A query's rows are in memory together.
constexpr int kSmallRowsInQuery = 4096;

}  // namespace

void StoreQueueEntry(Sql& database, const Record& record, bool was_queued) {
  if (IsOnlyQueued(record)) {
    database.Execute(
        "INSERT INTO queued VALUES (?, ?) ON CONFLICT (ordinal) DO UPDATE SET entry = "
        "excluded.entry",
        record.arrival(), Sql::Blob{QueueEntryOf(record).SerializeAsString()});
  } else if (was_queued) {
    database.Execute("DELETE FROM queued WHERE ordinal = ?", record.arrival());
  }
}

absl::Status ReadQueueEntries(
    Sql& database, absl::FunctionRef<absl::Status(const std::vector<QueueEntry>&)> take) {
  std::vector<QueueEntry> batch;
  do {
    const uint64_t after = batch.empty() ? 0 : batch.back().arrival();
    batch.clear();
    const auto row =
        database.Query("SELECT entry FROM queued WHERE ordinal > ? ORDER BY ordinal LIMIT ?", after,
                       kSmallRowsInQuery);
    while (row->Next()) {
      ASSIGN_OR_RETURN(batch.emplace_back(), Parse<QueueEntry>(row->Bytes(0)));
    }
    RETURN_IF_ERROR(take(batch));
  } while (batch.size() == kSmallRowsInQuery);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<QueueSettings>> ReadSettings(Sql& database) {
  std::vector<QueueSettings> all;
  for (const auto row = database.Query("SELECT settings FROM queue_settings"); row->Next();) {
    ASSIGN_OR_RETURN(all.emplace_back(), Parse<QueueSettings>(row->Bytes(0)));
  }
  return all;
}

absl::Status ChangeSettings(Sql& database, const std::string& target, const std::string& name_space,
                            absl::FunctionRef<absl::Status(QueueSettings&)> change) {
  QueueSettings settings;
  if (const auto row =
          database.Query("SELECT settings FROM queue_settings WHERE target = ? AND namespace = ?",
                         target, name_space);
      row->Next()) {
    ASSIGN_OR_RETURN(settings, Parse<QueueSettings>(row->Bytes(0)));
  }
  settings.set_target(target);
  settings.set_name_space(name_space);
  RETURN_IF_ERROR(change(settings));
  database.Execute(
      "INSERT INTO queue_settings VALUES (?, ?, ?, ?) ON CONFLICT (target, namespace) "
      "DO UPDATE SET version = excluded.version, settings = excluded.settings",
      target, name_space, database.QueryInteger("SELECT max(version) FROM queue_settings") + 1,
      Sql::Blob{settings.SerializeAsString()});
  return absl::OkStatus();
}

HoldingState HoldingStateOf(const Record& record) {
  const v1::Attempt& attempt = LastAttempt(record);
  if (!attempt.has_hold_time()) return {};
  return {attempt.number(), attempt.has_end_time(), attempt.has_end_time() ? 0 : record.revision()};
}

void StoreHolding(Sql& database, const Record& record, absl::Time end) {
  const v1::Attempt& attempt = LastAttempt(record);
  const v1::Meta& meta = record.experiment().spec().meta();
  UsageEntry entry;
  entry.set_name_space(meta.namespace_());
  entry.set_owner(record.experiment().owner());
  entry.set_target(record.target());
  *entry.mutable_labels() = meta.labels();
  entry.set_resources(attempt.resources());
  const absl::Time start = FromProto(attempt.hold_time());
  if (attempt.has_end_time()) end = FromProto(attempt.end_time());
  database.Execute(
      "INSERT INTO holdings VALUES (?, ?, ?, ?, ?) ON CONFLICT (ordinal, attempt) "
      "DO UPDATE SET end_time = excluded.end_time, entry = excluded.entry",
      record.arrival(), attempt.number(), absl::ToUnixMicros(start),
      absl::ToUnixMicros(std::max(start, end)), Sql::Blob{entry.SerializeAsString()});
}

absl::Status ScanUsage(Sql& database, absl::Time start, absl::Time end,
                       absl::FunctionRef<absl::Status(const UsageEntry&, absl::Duration)> take) {
  const int64_t from = absl::ToUnixMicros(start);
  const int64_t until = absl::ToUnixMicros(end);
  // The last row that was read.
  int64_t end_time = from + 1;
  int64_t ordinal = 0;
  int64_t attempt = 0;
  for (int rows = kSmallRowsInQuery; rows == kSmallRowsInQuery;) {
    const auto row = database.Query(
        "SELECT end_time, ordinal, attempt, start_time, entry FROM holdings "
        "WHERE (end_time, ordinal, attempt) > (?, ?, ?) AND start_time < ? "
        "ORDER BY end_time, ordinal, attempt LIMIT ?",
        end_time, ordinal, attempt, until, kSmallRowsInQuery);
    for (rows = 0; row->Next(); ++rows) {
      end_time = row->Integer(0);
      ordinal = row->Integer(1);
      attempt = row->Integer(2);
      ASSIGN_OR_RETURN(const UsageEntry entry, Parse<UsageEntry>(row->Bytes(4)));
      RETURN_IF_ERROR(take(
          entry, absl::Microseconds(std::min(end_time, until) - std::max(row->Integer(3), from))));
    }
  }
  return absl::OkStatus();
}

}  // namespace slipway::experiment::tables
