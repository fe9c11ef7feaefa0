#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "services/experiment/limits/places.h"
#include "services/experiment/store/store.h"

namespace slipway::sqlite {
class Database;
}

// The SQL of limits and retention. Each function is for the body of a transaction.
namespace slipway::experiment::tables {

Usage UsageOf(sqlite::Database& database, const std::string& name_space);
// The id of the oldest experiment that awaits a place. Empty if there is none.
std::string FirstAwaiting(sqlite::Database& database, const std::string& name_space);
std::vector<std::string> ListWaitingNamespaces(sqlite::Database& database);

uint64_t EventFloor(sqlite::Database& database);
std::vector<std::string> ListEndedBefore(sqlite::Database& database, absl::Time time, int limit);
bool Prune(sqlite::Database& database, const Horizon& horizon);

}  // namespace slipway::experiment::tables
