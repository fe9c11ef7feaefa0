#include "services/experiment/store/sql/sql_catalog.h"

#include <utility>

#include "common/base/status_macros.h"

namespace slipway::experiment {
namespace {

class SqlCatalog : public Catalog {
 public:
  explicit SqlCatalog(std::shared_ptr<SqlPool> pool) : pool_(std::move(pool)) {}

  absl::StatusOr<std::optional<std::string>> Get(const Key& key) override {
    std::optional<std::string> value;
    RETURN_IF_ERROR(pool_->Read([&](Sql& database) { value = Find(database, key); }));
    return value;
  }

  absl::StatusOr<std::vector<std::string>> List(const Key& after, int limit) override {
    std::vector<std::string> values;
    RETURN_IF_ERROR(pool_->Read([&](Sql& database) {
      const auto row = database.Query(
          "SELECT value FROM catalog WHERE kind = ? AND name > ? ORDER BY name LIMIT ?", after.kind,
          after.name, limit);
      while (row->Next()) values.emplace_back(row->Bytes(0));
    }));
    return values;
  }

  absl::StatusOr<bool> Replace(const Key& key, const std::optional<std::string>& expected,
                               const std::optional<std::string>& value) override {
    bool is_expected = false;
    RETURN_IF_ERROR(pool_->Write([&](Sql& database) {
      is_expected = Find(database, key) == expected;
      if (!is_expected) return;
      database.Execute("DELETE FROM catalog WHERE kind = ? AND name = ?", key.kind, key.name);
      if (!value) return;
      database.Execute("INSERT INTO catalog VALUES (?, ?, ?)", key.kind, key.name,
                       Sql::Blob{*value});
    }));
    return is_expected;
  }

 private:
  static std::optional<std::string> Find(Sql& database, const Key& key) {
    const auto row =
        database.Query("SELECT value FROM catalog WHERE kind = ? AND name = ?", key.kind, key.name);
    if (!row->Next()) return std::nullopt;
    return std::string(row->Bytes(0));
  }

  const std::shared_ptr<SqlPool> pool_;
};

}  // namespace

std::unique_ptr<Catalog> MakeSqlCatalog(std::shared_ptr<SqlPool> pool) {
  return std::make_unique<SqlCatalog>(std::move(pool));
}

}  // namespace slipway::experiment
