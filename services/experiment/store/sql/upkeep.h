#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "services/experiment/model/quota_state.h"
#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/store.h"

// The SQL of limits and retention. Each function is for the body of a transaction.
namespace slipway::experiment::tables {

QuotaUsage UsageOf(Sql& database, const std::string& name_space);
// Counts an experiment that has gone from one state to another.
void MoveUsage(Sql& database, const std::string& name_space, QuotaState from, QuotaState to);

uint64_t EventFloor(Sql& database);
std::vector<std::string> ListEndedBefore(Sql& database, absl::Time time, int limit);
bool Prune(Sql& database, const PruneCutoffs& cutoffs);

}  // namespace slipway::experiment::tables
