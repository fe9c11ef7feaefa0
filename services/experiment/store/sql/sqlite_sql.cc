#include "services/experiment/store/sql/sqlite_sql.h"

#include <utility>

#include "common/base/status_macros.h"
#include "common/sqlite/database.h"
#include "services/experiment/store/sql/schema.h"

namespace slipway::experiment {
namespace {

class SqliteRows : public Sql::Rows {
 public:
  explicit SqliteRows(SQLite::Statement& statement) : statement_(statement) {}

  bool Next() override { return statement_.executeStep(); }

  int64_t Integer(int column) const override { return statement_.getColumn(column).getInt64(); }

  absl::string_view Bytes(int column) const override {
    const SQLite::Column value = statement_.getColumn(column);
    const auto* bytes = static_cast<const char*>(value.getBlob());
    return {bytes, static_cast<size_t>(value.getBytes())};
  }

 private:
  SQLite::Statement& statement_;
};

class SqliteSql : public Sql {
 public:
  explicit SqliteSql(std::unique_ptr<sqlite::Database> database) : database_(std::move(database)) {}

  absl::Status Read(absl::FunctionRef<void()> body) override { return database_->Read(body); }
  absl::Status Write(absl::FunctionRef<void()> body) override { return database_->Write(body); }

  std::string Hint(const char* words) const override { return words; }

  std::unique_ptr<Rows> RunQuery(const std::string& sql, Values values) override {
    return std::make_unique<SqliteRows>(Bound(sql, values));
  }

  void RunStatement(const std::string& sql, Values values) override { Bound(sql, values).exec(); }

 private:
  SQLite::Statement& Bound(const std::string& sql, Values values) {
    SQLite::Statement& statement = database_->Query(sql);
    for (int index = 0; const Value& value : values) {
      ++index;
      if (const auto* number = std::get_if<int64_t>(&value)) {
        statement.bind(index, *number);
      } else if (const auto* text = std::get_if<absl::string_view>(&value)) {
        statement.bind(index, std::string(*text));
      } else {
        const absl::string_view bytes = std::get<Blob>(value).bytes;
        statement.bind(index, bytes.data(), static_cast<int>(bytes.size()));
      }
    }
    return statement;
  }

  const std::unique_ptr<sqlite::Database> database_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Sql>> OpenSqliteSql(const std::string& path) {
  ASSIGN_OR_RETURN(auto database, sqlite::Database::Open(path, Migrations(Dialect::kSqlite)));
  return std::make_unique<SqliteSql>(std::move(database));
}

}  // namespace slipway::experiment
