#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

// A backup is a snapshot of the store's SQLite file, in gzip, whose checksum covers every byte.
namespace slipway::experiment {

// Writes the store in `directory` to a new `file`, for its owner alone, while a server may be
// using the store. The file appears only once it is whole and synced. Returns how many experiments
// it holds.
absl::StatusOr<int64_t> BackUpSqliteStore(const std::string& directory, const std::string& file);

struct Restored {
  int64_t experiments = 0;
  // Where the store that was replaced now lies. Empty if there was none.
  std::string replaced;
};

// Makes the backup in `file` the store in `directory`, which no server may be using. The event log
// goes on from a sequence above any that was given out, with its floor there. A file that is
// damaged, too new, or of another installation than a store with experiments changes nothing.
absl::StatusOr<Restored> RestoreSqliteStore(const std::string& directory, const std::string& file);

// FAILED_PRECONDITION if a restore was interrupted, so that `directory` may hold half a store.
absl::Status RequireNoRestoreUnderWay(const std::string& directory);

}  // namespace slipway::experiment
