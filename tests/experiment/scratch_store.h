#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "absl/time/clock.h"
#include "common/base/text.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/store/sqlite_store.h"
#include "tests/experiment/records.h"

namespace slipway::experiment {

// A fixture with a real store in a directory of its own.
class ScratchStore : public testing::Test {
 protected:
  ScratchStore() { Reopen(); }
  ~ScratchStore() override {
    store.reset();
    std::filesystem::remove_all(directory);
  }

  void Reopen() {
    store.reset();
    store = OpenSqliteStore(directory).value();
  }

  absl::StatusOr<RecordPtr> Insert(const std::string& id, const std::string& extra = "",
                                   const std::optional<RequestKey>& key = std::nullopt) {
    Record record = NewRecord(id, extra);
    const Change change = Begin(record, absl::Now());
    return Await([&](Store::Done done) { store->Insert(record, change, key, std::move(done)); });
  }

  absl::StatusOr<RecordPtr> Mutate(const std::string& id, const Store::Mutation& mutation) {
    return Await([&](Store::Done done) { store->Mutate(id, mutation, std::move(done)); });
  }

  const std::string directory = testing::TempDir() + "slipway-store-" + RandomName(8);
  std::unique_ptr<Store> store;
};

}  // namespace slipway::experiment
