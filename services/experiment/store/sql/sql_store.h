#pragma once

#include <memory>
#include <string>

#include "common/base/file_descriptor.h"
#include "common/sqlite/reserve.h"
#include "services/experiment/store/sql/leader_lock.h"
#include "services/experiment/store/sql/sql_pool.h"
#include "services/experiment/store/store.h"

namespace slipway::experiment {

// What differs between SQLite and PostgreSQL. The database has the present format.
struct SqlStoreParts {
  Keyring keyring;
  // Kept open for as long as the store is.
  FileDescriptor lock;
  // For a database that is a file of this machine: its directory, and the space kept for it.
  std::string directory;
  std::unique_ptr<sqlite::Reserve> reserve;
  std::unique_ptr<Sql> writer;
  // For reads, and for the catalog.
  std::shared_ptr<SqlPool> pool;
  // Null if no other process can use the database.
  std::unique_ptr<LeaderLock> leader_lock;
};

// Writes that arrive while a commit is being synced share the next one.
absl::StatusOr<std::unique_ptr<Store>> OpenSqlStore(SqlStoreParts parts);

}  // namespace slipway::experiment
