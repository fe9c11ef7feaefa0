#include "services/experiment/store/sql/sqlite_store.h"

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/experiment/store/sql/sql_store.h"
#include "services/experiment/store/sql/sqlite_backup.h"
#include "services/experiment/store/sql/sqlite_sql.h"

namespace slipway::experiment {
namespace {

// With both copies in use, one job could be started twice.
absl::Status RequireNotMoved(const std::string& directory) {
  const std::string mark = directory + kMovedMarkName;
  if (std::error_code error; !std::filesystem::exists(mark, error)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the store in ", directory,
      " has been moved to PostgreSQL; give its URL with --database. If ",
      "the move was interrupted, repeat it; or if no server has used the copy, remove ", mark));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& directory,
                                                       Keyring keyring) {
  constexpr int kConnections = 16;
  SqlStoreParts parts{std::move(keyring)};
  ASSIGN_OR_RETURN(parts.lock, LockDirectory(directory));
  RETURN_IF_ERROR(RequireNoRestoreUnderWay(directory));
  RETURN_IF_ERROR(RequireNotMoved(directory));
  const std::string path = directory + "/" + kSqliteFileName;
  // SQLite would take the file for a new one, and delete the log with all that is left of the
  // store.
  if (std::error_code error; std::filesystem::file_size(path, error) == 0 &&
                             std::filesystem::file_size(path + "-wal", error) > 0 && !error) {
    return absl::DataLossError(absl::StrCat(
        path,
        " is empty, but its log shows that it was not. Put a backup back with --restore-from, ",
        "or to go on without its experiments, move ", directory, " away"));
  }
  parts.directory = directory;
  parts.reserve = std::make_unique<sqlite::Reserve>(path);
  const auto connect = [path] { return OpenSqliteSql(path); };
  ASSIGN_OR_RETURN(parts.writer, connect());
  parts.pool = std::make_shared<SqlPool>(connect, kConnections);
  return OpenSqlStore(std::move(parts));
}

}  // namespace slipway::experiment
