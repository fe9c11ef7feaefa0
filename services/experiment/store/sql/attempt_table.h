#pragma once

#include <vector>

#include "services/experiment/store/records.h"
#include "services/experiment/store/sql/sql.h"

// The SQL of earlier attempts. Each function is for the body of a transaction.
namespace slipway::experiment::tables {

// Moves all attempts but the last out of `record`, which the caller then writes.
void StoreEarlierAttempts(Sql& database, Record& record);
void RemoveAttempts(Sql& database, const Record& record);

// As those of RecordStore.
absl::StatusOr<v1::Experiment> WithAttempts(Sql& database, v1::Experiment experiment);
absl::StatusOr<std::vector<v1::Attempt>> ListAttempts(Sql& database, const Record& record,
                                                      int first, int limit);

}  // namespace slipway::experiment::tables
