#include "common/sqlite/database.h"

#include <sqlite3.h>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"

namespace slipway::sqlite {
namespace {

constexpr int kBusyTimeoutMillis = 5000;

absl::Status ToStatus(const SQLite::Exception& error, const std::string& path) {
  const std::string message = absl::StrCat("the database ", path, ": ", error.what());
  return error.getErrorCode() == SQLITE_FULL ? absl::ResourceExhaustedError(message)
                                             : absl::UnavailableError(message);
}

}  // namespace

Database::Database(const std::string& path)
    : connection_(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX,
                  kBusyTimeoutMillis) {}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(
    const std::string& path, const std::vector<std::string>& migrations) {
  try {
    // Its count of memory takes one lock, for all connections, at every allocation.
    [[maybe_unused]] static const int kConfigured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    std::unique_ptr<Database> database(new Database(path));
    SQLite::Database& connection = database->connection_;
    const size_t version = connection.execAndGet("PRAGMA user_version").getUInt();
    if (version > migrations.size()) {
      // Closing would otherwise fold a log that a crash left into the file.
      sqlite3_db_config(connection.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
      return absl::FailedPreconditionError(
          absl::StrCat(path, " has format version ", version, ", and this program reads up to ",
                       migrations.size(), "; run the release that wrote it, or a later one"));
    }
    connection.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    // A checkpoint holds up its commit, and copies a page once however often it was written.
    connection.exec("PRAGMA wal_autocheckpoint = 4000");
    if (version == migrations.size()) return database;
    RETURN_IF_ERROR(database->Write([&] {
      for (size_t next = version; next < migrations.size(); ++next)
        connection.exec(migrations[next]);
      connection.exec(absl::StrCat("PRAGMA user_version = ", migrations.size()));
    }));
    return database;
  } catch (const SQLite::Exception& error) {
    return ToStatus(error, path);
  }
}

absl::Status Database::Transact(Mode mode, absl::FunctionRef<void()> body) {
  try {
    if (const bool syncs = mode == Mode::kWrite; mode != Mode::kRead && syncs != syncs_) {
      connection_.exec(syncs ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
      syncs_ = syncs;
    }
    Execute(mode == Mode::kRead ? "BEGIN" : "BEGIN IMMEDIATE");
    body();
    ResetStatements();
    Execute("COMMIT");
    return absl::OkStatus();
  } catch (const SQLite::Exception& error) {
    ResetStatements();
    connection_.tryExec("ROLLBACK");  // Some errors have rolled back already.
    return ToStatus(error, connection_.getFilename());
  }
}

SQLite::Statement& Database::Prepared(const std::string& sql) {
  SQLite::Statement& statement = statements_.try_emplace(sql, connection_, sql).first->second;
  statement.tryReset();
  used_.insert(&statement);
  return statement;
}

// A statement that is not stepped to its end keeps its snapshot, and the log cannot be recycled.
void Database::ResetStatements() {
  for (SQLite::Statement* statement : used_) statement->tryReset();
  used_.clear();
}

}  // namespace slipway::sqlite
