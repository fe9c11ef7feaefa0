#include <gmock/gmock.h>

#include <thread>

#include "absl/strings/str_cat.h"
#include "services/experiment/lifecycle/admission.h"
#include "services/experiment/store/sql/postgres_store.h"
#include "tests/services/experiment/lines.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

ElectionCallbacks Narrator(Lines& lines) {
  return {[&lines](const Leadership&, const std::vector<RecordPtr>& active) {
            lines.Add(absl::StrCat("elected over ", active.size()));
          },
          [&lines](const RecordPtr& record) { lines.Add("changed " + record->experiment().id()); },
          [&lines] { lines.Add("deposed"); }};
}

class ReplicasTest : public ScratchStore {
 protected:
  ~ReplicasTest() override { store.reset(); }

  Lines first_hears;
  Lines second_hears;
  const std::unique_ptr<Store> second = Open().value();
};

INSTANTIATE_TEST_SUITE_P(On, ReplicasTest, testing::Values(Engine::kPostgres));

TEST_P(ReplicasTest, AReaderSeesNoGapWhileBothCommit) {
  constexpr uint64_t kWriters = 8;
  constexpr uint64_t kEach = 20;
  std::vector<std::jthread> writers(kWriters);
  for (size_t writer = 0; writer < writers.size(); ++writer) {
    writers[writer] = std::jthread([&own = writer % 2 == 0 ? *store : *second, writer] {
      for (uint64_t index = 0; index < kEach; ++index) {
        ASSERT_TRUE(InsertInto(own, absl::StrCat(writer, "-", index)).ok());
      }
    });
  }
  internal::v1::ListEventsRequest request;
  request.set_after_sequence(0);
  while (request.after_sequence() < kWriters * kEach && !HasFailure()) {
    const internal::v1::ListEventsResponse page = second->ListEvents(request).value();
    for (const v1::Event& event : page.events()) {
      ASSERT_EQ(event.sequence(), request.after_sequence() + 1);
      request.set_after_sequence(event.sequence());
    }
    ASSERT_EQ(page.sequence(), request.after_sequence());
  }
}

TEST_P(ReplicasTest, ARequestIdIsUsedOnceAcrossThem) {
  const RequestKey key{"admin", "default", "r"};
  ASSERT_TRUE(InsertInto(*second, "a", "", key).ok());
  EXPECT_TRUE(absl::IsAlreadyExists(Insert("b", "", key).status()));
}

TEST_P(ReplicasTest, TheLeaderHearsWhatTheOtherCommitsAndIsSucceededByIt) {
  ASSERT_EQ(store->Contend(Narrator(first_hears)), absl::OkStatus());
  ASSERT_EQ(second->Contend(Narrator(second_hears)), absl::OkStatus());
  ASSERT_EQ(first_hears.Next(), "elected over 0");

  ASSERT_TRUE(InsertInto(*second, "a").ok());
  EXPECT_EQ(first_hears.Next(), "changed a");
  ASSERT_TRUE(Mutate("a", [](Record& record) { return Admit(record, {}, kStart); }).ok());
  EXPECT_EQ(first_hears.Next(), "changed a");

  store->Withdraw();
  EXPECT_EQ(first_hears.Next(), "deposed");
  EXPECT_EQ(second_hears.Next(), "elected over 1");
}

TEST_P(ReplicasTest, ALeaderWhoseEpochIsOvertakenStepsDown) {
  ASSERT_EQ(store->Contend(Narrator(first_hears)), absl::OkStatus());
  ASSERT_EQ(first_hears.Next(), "elected over 0");
  AskScratchPostgres("UPDATE leader SET epoch = epoch + 1");
  ASSERT_TRUE(Insert("a").ok());
  EXPECT_EQ(first_hears.Next(), "deposed");
}

TEST_P(ReplicasTest, AMigrationDeposesTheLeaderBeforeItHearsOfAnyRecord) {
  ASSERT_EQ(store->Contend(Narrator(first_hears)), absl::OkStatus());
  ASSERT_EQ(first_hears.Next(), "elected over 0");
  AskScratchPostgres(
      "DROP TABLE attempts, quota_usage, queued, queue_settings, holdings, terms, create_times, "
      "backfill, sweeps, sweep_patterns, trials");
  AskScratchPostgres("CREATE TABLE tags ()");
  AskScratchPostgres("UPDATE format SET version = 1");

  ASSERT_TRUE(InsertInto(*Open().value(), "a").ok());
  EXPECT_EQ(first_hears.Next(), "deposed");
}

TEST(PostgresUrl, OneThatCannotBeReadIsNotRepeated) {
  for (const char* url :
       {"postgresql://me:se@cret@host/db", "postgresql://me:secret@host/db?x=1"}) {
    const absl::Status status = OpenPostgresStore(url, Keyring({"key"}), /*alone=*/false).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    EXPECT_THAT(status.ToString(), testing::Not(testing::HasSubstr("cret")));
  }
}

}  // namespace
}  // namespace slipway::experiment
