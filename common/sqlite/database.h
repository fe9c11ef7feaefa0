#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace slipway::sqlite {

// One connection to a database in WAL mode whose commits are synced. Not thread-safe.
class Database {
 public:
  // Opens or creates the file, and brings its schema up to date: `migrations[n]` is the SQL that
  // leads from version n to n + 1. A file newer than the list is refused untouched.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::string& path,
                                                        const std::vector<std::string>& migrations);

  // Runs `body` in one transaction, which an exception rolls back and turns into the result:
  // RESOURCE_EXHAUSTED for a full disk, else UNAVAILABLE.
  absl::Status Write(absl::FunctionRef<void()> body) { return Transact(Mode::kWrite, body); }
  absl::Status Read(absl::FunctionRef<void()> body) { return Transact(Mode::kRead, body); }

  // As Write, but the next Write syncs it. Until then it survives a crash, and not a power cut.
  absl::Status WriteUnsynced(absl::FunctionRef<void()> body) {
    return Transact(Mode::kWriteUnsynced, body);
  }

  // For the body of a transaction: the statement, prepared once, with `values` bound in order.
  // Strings are bound as text; wrap them in Blob for bytes.
  struct Blob {
    const std::string& bytes;
  };
  template <typename... Values>
  SQLite::Statement& Query(const std::string& sql, const Values&... values) {
    SQLite::Statement& statement = Prepared(sql);
    [[maybe_unused]] int index = 0;
    (Bind(statement, ++index, values), ...);
    return statement;
  }

  template <typename... Values>
  void Execute(const std::string& sql, const Values&... values) {
    Query(sql, values...).exec();
  }

 private:
  enum class Mode { kRead, kWrite, kWriteUnsynced };

  explicit Database(const std::string& path);

  absl::Status Transact(Mode mode, absl::FunctionRef<void()> body);
  SQLite::Statement& Prepared(const std::string& sql);
  void ResetStatements();

  static void Bind(SQLite::Statement& statement, int index, const Blob& blob) {
    statement.bind(index, blob.bytes.data(), static_cast<int>(blob.bytes.size()));
  }
  static void Bind(SQLite::Statement& statement, int index, const std::string& text) {
    statement.bind(index, text);
  }
  static void Bind(SQLite::Statement& statement, int index, std::integral auto number) {
    statement.bind(index, static_cast<int64_t>(number));
  }

  SQLite::Database connection_;
  std::unordered_map<std::string, SQLite::Statement> statements_;
  // Those of `statements_` that this transaction has used.
  std::unordered_set<SQLite::Statement*> used_;
  bool syncs_ = true;
};

}  // namespace slipway::sqlite
