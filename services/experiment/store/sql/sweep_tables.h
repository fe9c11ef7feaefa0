#pragma once

#include "absl/time/time.h"
#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/sweeps.h"

// The SQL of sweeps, as SweepStore describes it. Each function is for the body of a transaction,
// and changes nothing if it fails.
namespace slipway::experiment::tables {

absl::Status InsertSweep(Sql& database, const StoredSweep& sweep, const Record& pattern,
                         const std::optional<RequestKey>& request);
void UpdateSweep(Sql& database, const StoredSweep& sweep);
void RemoveSweep(Sql& database, const std::string& id);
// Removes one that ended before `time`, and says whether there was one.
bool DropEndedSweep(Sql& database, absl::Time time);

absl::Status CheckSweepStep(Sql& database, const SweepStep& step);
// All but its experiments.
void StoreSweepStep(Sql& database, const SweepStep& step);

absl::StatusOr<StoredSweep> GetSweep(Sql& database, const std::string& id);
absl::StatusOr<Record> GetSweepPattern(Sql& database, const std::string& id);
std::string FindSweepRequest(Sql& database, const RequestKey& key);
absl::StatusOr<SweepPage> ListSweeps(Sql& database, const SweepQuery& query);
absl::StatusOr<std::vector<StoredSweep>> ListRunningSweeps(Sql& database);
absl::StatusOr<std::vector<StoredTrial>> ListTrials(Sql& database, const std::string& id, int first,
                                                    int limit);

}  // namespace slipway::experiment::tables
