#include "tests/services/experiment/scratch_store.h"

#include <array>
#include <cstdio>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/store/sql/postgres_session.h"
#include "services/experiment/store/sql/postgres_store.h"
#include "services/experiment/store/sql/sqlite_store.h"

namespace slipway::experiment {
namespace {

// Closing the pipe removes the server.
class ScratchPostgres {
 public:
  ScratchPostgres() {
    std::array<char, 1024> line{};
    if (pipe_ == nullptr || fgets(line.data(), line.size(), pipe_.get()) == nullptr) {
      throw std::runtime_error("tools/test-postgres did not start; run the tests from the root");
    }
    url = std::string(absl::StripAsciiWhitespace(line.data()));
  }

  std::string url;

 private:
  // NOLINTNEXTLINE(bugprone-command-processor)
  const std::unique_ptr<FILE, decltype(&pclose)> pipe_{popen("exec tools/test-postgres", "re"),
                                                       pclose};
};

}  // namespace

void PrintTo(Engine engine, std::ostream* stream) {
  *stream << (engine == Engine::kSqlite ? "Sqlite" : "Postgres");
}

const std::string& ScratchPostgresUrl() {
  static const ScratchPostgres server;
  return server.url;
}

int64_t AskScratchPostgres(const std::string& sql) {
  PostgresSession session(ScratchPostgresUrl(), absl::Seconds(60));
  EXPECT_EQ(session.Open(), absl::OkStatus());
  return session.Ask(sql).value();
}

absl::StatusOr<RecordPtr> InsertInto(Store& store, const std::string& id, const std::string& extra,
                                     const std::optional<RequestKey>& key,
                                     const Store::Admit& admit) {
  Record record = NewRecord(id, extra);
  const Change change = Begin(record, absl::Now());
  return Await(
      [&](Store::Done done) { store.Insert(record, change, key, admit, std::move(done)); });
}

ScratchStore::ScratchStore() {
  if (GetParam() == Engine::kPostgres) AskScratchPostgres("DROP SCHEMA IF EXISTS slipway CASCADE");
  Reopen();
}

ScratchStore::~ScratchStore() {
  store.reset();
  std::filesystem::remove_all(directory);
}

absl::StatusOr<std::unique_ptr<Store>> ScratchStore::Open() const {
  return GetParam() == Engine::kSqlite
             ? OpenSqliteStore(directory, Keyring({"key"}))
             : OpenPostgresStore(ScratchPostgresUrl(), Keyring({"key"}), /*alone=*/false);
}

void ScratchStore::Reopen() {
  store.reset();
  store = Open().value();
}

}  // namespace slipway::experiment
