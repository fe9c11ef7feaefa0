#pragma once

#include <memory>
#include <optional>
#include <string>

#include "services/experiment/store/store.h"

namespace slipway::sqlite {
class Database;
}

// The schema, and the SQL of experiments and events. A function that takes a database is for
// the body of a transaction.
namespace slipway::experiment::tables {

inline constexpr char kFileName[] = "experiments.db";
// "Slip", in the file's header.
inline constexpr int kApplicationId = 0x536C6970;

absl::StatusOr<std::unique_ptr<sqlite::Database>> Open(const std::string& path);
int FormatVersion();

absl::StatusOr<Record> GetRecord(sqlite::Database& database, const std::string& id);
void InsertRecord(sqlite::Database& database, const Record& record);
// `old_tags` are those of the stored record.
void UpdateRecord(sqlite::Database& database, const Record& record,
                  const google::protobuf::RepeatedPtrField<std::string>& old_tags);
void RemoveRecord(sqlite::Database& database, const Record& record);
absl::StatusOr<ListPage> List(sqlite::Database& database, const ListQuery& query);
absl::StatusOr<std::vector<RecordPtr>> ListActive(sqlite::Database& database);
std::map<v1::Phase, int64_t> CountByPhase(sqlite::Database& database);

absl::StatusOr<std::optional<PastRequest>> FindRequest(sqlite::Database& database,
                                                       const RequestKey& key);
// The key must be unused.
void InsertRequest(sqlite::Database& database, const RequestKey& key, const Record& record);

// Numbers the events, and notes the last number in the record's status.
void AppendEvents(sqlite::Database& database, std::vector<v1::Event>& events, Record& record);
absl::StatusOr<v1::ListEventsResponse> ListEvents(sqlite::Database& database,
                                                  const v1::ListEventsRequest& request);

Lead TakeLead(sqlite::Database& database);

}  // namespace slipway::experiment::tables
