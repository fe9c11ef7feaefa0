#include "services/experiment/store/sql/move_to_postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/experiment/store/sql/postgres_leader_lock.h"
#include "services/experiment/store/sql/postgres_session.h"
#include "services/experiment/store/sql/postgres_sql.h"
#include "services/experiment/store/sql/sqlite_backup.h"
#include "services/experiment/store/sql/sqlite_sql.h"
#include "services/experiment/store/sql/sqlite_store.h"
#include "services/experiment/store/sql/tables.h"

namespace slipway::experiment {
namespace {

std::string InstallationIn(Sql& database) {
  const auto row = database.Query("SELECT installation_id FROM leader");
  return row->Next() ? std::string(row->Bytes(0)) : "";
}

// Both databases have the same tables, with their columns in the same order.
void CopyTable(Sql& from, Sql& to, const std::string& table) {
  // Statements are sent without waiting, so they are bounded by an occasional query.
  constexpr size_t kMostBytesUnanswered = 1 << 20;
  constexpr size_t kStatementBytes = 256;
  std::vector<bool> is_integer;
  std::string select;
  for (const auto column =
           from.Query("SELECT name, type FROM pragma_table_info(?) ORDER BY cid", table);
       column->Next();) {
    absl::StrAppend(&select, select.empty() ? "SELECT " : ", ", column->Bytes(0), ", ",
                    column->Bytes(0), " IS NULL");
    is_integer.push_back(column->Bytes(1) == "INTEGER");
  }
  to.Execute("DELETE FROM " + table);
  size_t unanswered = 0;
  for (const auto row = from.Query(absl::StrCat(select, " FROM ", table)); row->Next();) {
    std::string insert = absl::StrCat("INSERT INTO ", table, " VALUES (");
    std::vector<Sql::Value> values;
    for (int column = 0; column < std::ssize(is_integer); ++column) {
      const bool is_null = row->Integer(2 * column + 1) != 0;
      absl::StrAppend(&insert, column == 0 ? "" : ", ", is_null ? "NULL" : "?");
      if (is_null) continue;
      if (is_integer[column]) {
        values.emplace_back(row->Integer(2 * column));
      } else {
        unanswered += std::get<Sql::Blob>(values.emplace_back(Sql::Blob{row->Bytes(2 * column)}))
                          .bytes.size();
      }
    }
    to.RunStatement(insert + ")", values);
    unanswered += kStatementBytes;
    if (unanswered < kMostBytesUnanswered) continue;
    to.QueryInteger("SELECT 1");
    unanswered = 0;
  }
}

absl::Status MarkMoved(const FileDescriptor& directory, const std::string& mark) {
  const FileDescriptor file(open(mark.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const bool is_durable = file.valid() && fsync(file.get()) == 0 && fsync(directory.get()) == 0;
  return is_durable ? absl::OkStatus() : FileError("create", mark);
}

// Within a transaction of each. The mark goes before the commit, which may be made unseen.
absl::Status CopyStore(Sql& from, Sql& to, absl::FunctionRef<absl::Status()> mark) {
  const std::string there = InstallationIn(to);
  if (there == InstallationIn(from) && tables::ReadHead(to).head >= tables::ReadHead(from).head) {
    return mark();
  }
  if (!there.empty()) {
    return absl::FailedPreconditionError(
        "--move-to: that database holds a store already; use an empty one, or drop its schema "
        "\"slipway\"");
  }
  std::vector<std::string> names;
  for (const auto row = from.Query(
           "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'");
       row->Next();) {
    names.emplace_back(row->Bytes(0));
  }
  RETURN_IF_ERROR(mark());
  for (const std::string& table : names) CopyTable(from, to, table);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int64_t> MoveToPostgres(const std::string& directory, const std::string& url) {
  RETURN_IF_ERROR(CheckPostgresUrl(url));
  const std::string path = absl::StrCat(directory, "/", kSqliteFileName);
  if (access(path.c_str(), F_OK) != 0) return FileError("read", path);
  ASSIGN_OR_RETURN(const FileDescriptor lock, LockDirectory(directory));
  RETURN_IF_ERROR(RequireNoRestoreUnderWay(directory));
  ASSIGN_OR_RETURN(const std::unique_ptr<Sql> from, OpenSqliteSql(path));
  const std::string name = RandomName(12);
  ASSIGN_OR_RETURN(const auto keeps_servers_out, OpenPostgresLeaderLock(url, name, /*alone=*/true));
  RETURN_IF_ERROR(MigratePostgres(url));
  const std::unique_ptr<Sql> to = MakePostgresSql(url, name);

  const FileDescriptor folder(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const auto mark = [&] { return MarkMoved(folder, directory + kMovedMarkName); };
  absl::Status copied;
  int64_t experiments = 0;
  // A failure of either statement leaves both transactions, and commits nothing.
  RETURN_IF_ERROR(from->Read([&] {
    experiments = from->QueryInteger("SELECT count(*) FROM experiments WHERE phase != 0");
    const absl::Status committed = to->Write([&] { copied = CopyStore(*from, *to, mark); });
    copied.Update(committed);
  }));
  RETURN_IF_ERROR(copied);
  return experiments;
}

}  // namespace slipway::experiment
