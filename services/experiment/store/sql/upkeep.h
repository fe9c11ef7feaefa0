#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "services/experiment/scheduler/policy/quota.h"
#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/store.h"

// The SQL of limits and retention. Each function is for the body of a transaction.
namespace slipway::experiment::tables {

Usage UsageOf(Sql& database, const std::string& name_space);
// The id of the oldest experiment that awaits a place. Empty if there is none.
std::string FirstAwaiting(Sql& database, const std::string& name_space);
std::vector<std::string> ListWaitingNamespaces(Sql& database);

uint64_t EventFloor(Sql& database);
std::vector<std::string> ListEndedBefore(Sql& database, absl::Time time, int limit);
bool Prune(Sql& database, const PruneCutoffs& cutoffs);

}  // namespace slipway::experiment::tables
