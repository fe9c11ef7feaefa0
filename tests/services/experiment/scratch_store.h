#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/base/text.h"
#include "services/experiment/store/store.h"
#include "tests/services/experiment/records.h"

namespace slipway::experiment {

enum class Engine { kSqlite, kPostgres };
void PrintTo(Engine engine, std::ostream* stream);

// The database of a PostgreSQL server that lasts as long as this process.
const std::string& ScratchPostgresUrl();
// Runs one statement there, and gives the first integer of its answer.
int64_t AskScratchPostgres(const std::string& sql);

absl::StatusOr<RecordPtr> InsertInto(Store& store, const std::string& id,
                                     const std::string& extra = "",
                                     const std::optional<RequestKey>& key = std::nullopt,
                                     const Store::Admit& admit = nullptr);

// A fixture with a real, empty store.
class ScratchStore : public testing::TestWithParam<Engine> {
 protected:
  ScratchStore();
  ~ScratchStore() override;

  absl::StatusOr<std::unique_ptr<Store>> Open() const;
  void Reopen();

  absl::StatusOr<RecordPtr> Insert(const std::string& id, const std::string& extra = "",
                                   const std::optional<RequestKey>& key = std::nullopt) {
    return InsertInto(*store, id, extra, key);
  }

  absl::StatusOr<RecordPtr> Mutate(const std::string& id, const Store::Mutation& mutation) {
    return Await([&](Store::Done done) { store->Mutate(id, mutation, std::move(done)); });
  }

  // SQLite's.
  const std::string directory = testing::TempDir() + "slipway-store-" + RandomName(8);
  std::unique_ptr<Store> store;
};

#define INSTANTIATE_ON_BOTH_ENGINES(suite)                                                 \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values(Engine::kSqlite, Engine::kPostgres), \
                           testing::PrintToStringParamName())

}  // namespace slipway::experiment
