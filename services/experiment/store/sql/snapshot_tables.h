#pragma once

#include <string>

#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/store.h"

// The SQL of snapshots. Each function is for the body of a transaction, and changes nothing if it
// fails.
namespace slipway::experiment::tables {

// These three are as in Store.
absl::Status PutSnapshot(Sql& database, const std::string& id, const std::string& owner,
                         const std::string& archive);
absl::Status CheckSnapshot(Sql& database, const std::string& id);
absl::StatusOr<std::string> GetSnapshot(Sql& database, const std::string& id);

// Notes that an experiment names snapshot `after` in place of `before`. Either may be empty.
absl::Status MoveSnapshotUse(Sql& database, const std::string& experiment_id,
                             const std::string& before, const std::string& after);

// Drops one that has been spare since before `time`, and says whether there was one.
bool DropSpareSnapshot(Sql& database, absl::Time time);

}  // namespace slipway::experiment::tables
