#include "services/experiment/store/sql/postgres_store.h"

#include <utility>

#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/experiment/store/sql/postgres_leader_lock.h"
#include "services/experiment/store/sql/postgres_session.h"
#include "services/experiment/store/sql/postgres_sql.h"
#include "services/experiment/store/sql/sql_store.h"
#include "services/experiment/store/sql/tables.h"

namespace slipway::experiment {

absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const std::string& url, Keyring keyring,
                                                         bool alone) {
  constexpr int kConnections = 8;
  RETURN_IF_ERROR(CheckPostgresUrl(url));
  const std::string name = RandomName(12);
  SqlStoreParts parts{std::move(keyring)};
  ASSIGN_OR_RETURN(parts.leader_lock, OpenPostgresLeaderLock(url, name, alone));
  RETURN_IF_ERROR(MigratePostgres(url));
  const auto connect = [url, name] { return MakePostgresSql(url, name); };
  parts.writer = connect();
  parts.pool = std::make_shared<SqlPool>(connect, kConnections);
  return OpenSqlStore(std::move(parts));
}

absl::Status MarkPostgresRestored(const std::string& url) {
  RETURN_IF_ERROR(CheckPostgresUrl(url));
  const std::string name = RandomName(12);
  ASSIGN_OR_RETURN(const auto keeps_servers_out, OpenPostgresLeaderLock(url, name, /*alone=*/true));
  RETURN_IF_ERROR(MigratePostgres(url));
  const std::unique_ptr<Sql> database = MakePostgresSql(url, name);
  absl::Status marked = absl::FailedPreconditionError("this database holds no store to mark");
  RETURN_IF_ERROR(database->Write([&] {
    if (tables::ReadHead(*database).epoch > 0) marked = tables::MarkRestored(*database, {});
  }));
  return marked;
}

}  // namespace slipway::experiment
