#pragma once

#include <memory>
#include <optional>
#include <string>

#include "services/experiment/store/sql/index_tables.h"
#include "services/experiment/store/sql/queue_tables.h"
#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/store.h"

// The SQL of experiments and events. Each function is for the body of a transaction.
namespace slipway::experiment::tables {

// Returns the installation's id, which the first call makes.
std::string Install(Sql& database);

struct StoreHead {
  // The last sequence of the event log.
  uint64_t head = 0;
  // That of the latest leader.
  uint64_t epoch = 0;
  // Rises with each change to the settings of a queue.
  int64_t settings_version = 0;
};
StoreHead ReadHead(Sql& database);

// `row` has the ordinal and the record.
absl::StatusOr<Record> ParseRecord(const Sql::Rows& row);
absl::StatusOr<Record> GetRecord(Sql& database, const std::string& id);
void InsertRecord(Sql& database, const Record& record);
// What other tables hold of a record, and an update must take out of them.
struct IndexedValues {
  Terms terms;
  QuotaState quota_state = QuotaState::kNone;
  bool is_only_queued = false;
  HoldingState holding;
};
IndexedValues IndexedValuesOf(const Record& record);
void UpdateRecord(Sql& database, const Record& record, const IndexedValues& old);
void RemoveRecord(Sql& database, const Record& record);
absl::StatusOr<std::vector<RecordPtr>> ListActive(Sql& database);
// Oldest first: the records that have an event after `sequence`.
absl::StatusOr<std::vector<RecordPtr>> ListChangedAfter(Sql& database, uint64_t sequence);
std::map<v1::Phase, int64_t> CountByPhase(Sql& database);
void SaveTotals(Sql& database, const Totals& totals);
// As last saved, or else those of an empty store.
Totals ReadSavedTotals(Sql& database);

absl::StatusOr<std::optional<PastRequest>> FindRequest(Sql& database, const RequestKey& key);
// The key must be unused, and the record new, with its events appended.
void InsertRequest(Sql& database, const RequestKey& key, const Record& record);

// Indexes and seals some of the records that an earlier format left, and says whether more remain.
bool Backfill(Sql& database, const Keyring& keyring);

// Numbers the events on from `head`, which it raises, and notes the last number in the record's
// status.
void AppendEvents(Sql& database, uint64_t& head, std::vector<v1::Event>& events, Record& record);
absl::StatusOr<internal::v1::ListEventsResponse> ListEvents(
    Sql& database, const internal::v1::ListEventsRequest& request);

Leadership TakeLead(Sql& database);

// Tells a store that it is a backup, put in the place of one that stood at `replaced` or later.
absl::Status MarkRestored(Sql& database, const StoreHead& replaced);

}  // namespace slipway::experiment::tables
