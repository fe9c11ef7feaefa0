#include "services/experiment/store/sqlite_catalog.h"

#include <mutex>
#include <utility>

#include "common/base/status_macros.h"
#include "common/sqlite/database.h"

namespace slipway::experiment {
namespace {

using sqlite::Database;

class SqliteCatalog : public Catalog {
 public:
  explicit SqliteCatalog(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  absl::StatusOr<std::optional<std::string>> Get(const Key& key) override {
    const std::lock_guard lock(mutex_);
    std::optional<std::string> value;
    RETURN_IF_ERROR(database_->Read([&] { value = Find(key); }));
    return value;
  }

  absl::StatusOr<std::vector<std::string>> List(const Key& after, int limit) override {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> values;
    RETURN_IF_ERROR(database_->Read([&] {
      SQLite::Statement& row = database_->Query(
          "SELECT value FROM catalog WHERE kind = ? AND name > ? ORDER BY name LIMIT ?", after.kind,
          after.name, limit);
      while (row.executeStep()) values.push_back(row.getColumn(0).getString());
    }));
    return values;
  }

  absl::StatusOr<bool> Replace(const Key& key, const std::optional<std::string>& expected,
                               const std::optional<std::string>& value) override {
    const std::lock_guard lock(mutex_);
    bool is_expected = false;
    RETURN_IF_ERROR(database_->Write([&] {
      is_expected = Find(key) == expected;
      if (!is_expected) return;
      database_->Execute("DELETE FROM catalog WHERE kind = ? AND name = ?", key.kind, key.name);
      if (!value) return;
      database_->Execute("INSERT INTO catalog VALUES (?, ?, ?)", key.kind, key.name,
                         Database::Blob{*value});
    }));
    return is_expected;
  }

 private:
  std::optional<std::string> Find(const Key& key) {
    SQLite::Statement& row = database_->Query(
        "SELECT value FROM catalog WHERE kind = ? AND name = ?", key.kind, key.name);
    if (!row.executeStep()) return std::nullopt;
    return row.getColumn(0).getString();
  }

  std::mutex mutex_;
  const std::unique_ptr<Database> database_;
};

}  // namespace

std::unique_ptr<Catalog> MakeSqliteCatalog(std::unique_ptr<Database> database) {
  return std::make_unique<SqliteCatalog>(std::move(database));
}

}  // namespace slipway::experiment
