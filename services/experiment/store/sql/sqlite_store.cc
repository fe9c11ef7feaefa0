#include "services/experiment/store/sql/sqlite_store.h"

#include <utility>

#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/experiment/store/sql/sql_store.h"
#include "services/experiment/store/sql/sqlite_backup.h"
#include "services/experiment/store/sql/sqlite_sql.h"

namespace slipway::experiment {

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& directory) {
  constexpr int kConnections = 16;
  SqlStoreParts parts;
  ASSIGN_OR_RETURN(parts.lock, LockDirectory(directory));
  RETURN_IF_ERROR(RequireNoRestoreUnderWay(directory));
  const auto connect = [path = directory + "/" + kSqliteFileName] { return OpenSqliteSql(path); };
  ASSIGN_OR_RETURN(parts.writer, connect());
  parts.pool = std::make_shared<SqlPool>(connect, kConnections);
  return OpenSqlStore(std::move(parts));
}

}  // namespace slipway::experiment
