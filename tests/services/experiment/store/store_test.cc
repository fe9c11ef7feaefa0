#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>

#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/lifecycle/update.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Change Succeed(Record& record) {
  return Observe(record, Seen("", 1, internal::v1::ATTEMPT_STATE_SUCCEEDED), {}, kStart);
}

Change Tombstone(Record& record) { return Delete(record, kStart); }

class StoreTest : public ScratchStore {
 protected:
  // Reads page by page, two at a time.
  std::vector<std::string> Ids(const std::string& filter = "") {
    ListQuery query{.filter = ParseFilter(filter, FilterOver::kExperiments).value(), .limit = 2};
    std::vector<std::string> ids;
    do {
      const ListPage page = store->List(query).value();
      for (const v1::Experiment& experiment : page.experiments) ids.push_back(experiment.id());
      query.cursor = page.next;
    } while (query.cursor);
    return ids;
  }

  absl::StatusOr<internal::v1::ListEventsResponse> Events(uint64_t after,
                                                          const std::string& id = "") {
    internal::v1::ListEventsRequest request;
    request.set_after_sequence(after);
    request.set_experiment_id(id);
    return store->ListEvents(request);
  }
};

INSTANTIATE_ON_BOTH_ENGINES(StoreTest);

TEST_P(StoreTest, ConcurrentWritersGetOneGaplessOrderThatListenersHearToo) {
  std::vector<std::string> heard;
  store->AddListener([&](const RecordPtr&, const Change& change) {
    for (const v1::Event& event : change.events) heard.push_back(event.SerializeAsString());
  });
  {
    std::vector<std::jthread> writers(8);
    for (size_t writer = 0; writer < writers.size(); ++writer) {
      writers[writer] = std::jthread([this, writer] {
        for (int index = 0; index < 25; ++index) {
          const std::string id = absl::StrCat(writer, "-", index);
          ASSERT_TRUE(Insert(id).ok());
          ASSERT_TRUE(Mutate(id, Succeed).ok());
          EXPECT_EQ(store->Get(id)->experiment().status().phase(), v1::PHASE_SUCCEEDED);
        }
      });
    }
  }
  Reopen();
  store->AddFollower([](Totals totals) {
    EXPECT_EQ(totals.by_phase[v1::PHASE_PENDING], 0);
    EXPECT_EQ(totals.by_phase[v1::PHASE_SUCCEEDED], 200);
  });
  std::vector<std::string> stored;
  while (stored.size() < 600) {
    const internal::v1::ListEventsResponse page = Events(stored.size()).value();
    ASSERT_FALSE(page.events().empty());
    for (const v1::Event& event : page.events()) {
      stored.push_back(event.SerializeAsString());
      ASSERT_EQ(event.sequence(), stored.size());
    }
    EXPECT_EQ(page.sequence(), stored.size());
  }
  EXPECT_EQ(stored, heard);
}

TEST_P(StoreTest, ARequestIdIsUsedOnceInItsScopeAndOutlivesItsExperiment) {
  const RequestKey key{"admin", "default", "r"};
  ASSERT_TRUE(Insert("a", "", key).ok());
  EXPECT_TRUE(absl::IsAlreadyExists(Insert("b", "", key).status()));
  EXPECT_TRUE(Insert("c", "", RequestKey{"admin", "other", "r"}).ok());
  EXPECT_TRUE(Insert("d", "", RequestKey{"other", "default", "r"}).ok());
  ASSERT_TRUE(Await([&](Store::Done done) { store->Remove("a", std::move(done)); }).ok());
  EXPECT_THAT(Ids(), ElementsAre("d", "c"));
  EXPECT_EQ(store->FindRequest(key).value()->experiment_id, "a");
  EXPECT_EQ(Events(0)->head(), 3);
}

TEST_P(StoreTest, AFailedMutationWritesNothing) {
  ASSERT_TRUE(Insert("a").ok());
  const auto fail = [](Record& record) -> absl::StatusOr<Change> {
    Succeed(record);
    return absl::AbortedError("no");
  };
  EXPECT_TRUE(absl::IsAborted(Mutate("a", fail).status()));
  EXPECT_EQ(store->Get("a")->experiment().status().phase(), v1::PHASE_PENDING);
  EXPECT_TRUE(absl::IsNotFound(Mutate("b", Succeed).status()));
}

TEST_P(StoreTest, ListsFilterAndPageNewestFirstWithNoTombstones) {
  for (const char* id : {"a", "b", "c", "d"}) ASSERT_TRUE(Insert(id, R"(meta { tags: "t" })").ok());
  ASSERT_TRUE(Insert("e", R"(meta { namespace: "other" name: "odd" })").ok());
  ASSERT_TRUE(Mutate("b", Succeed).ok());
  ASSERT_TRUE(Mutate("c", Tombstone).ok());
  ASSERT_TRUE(Mutate("d", [](Record& record) {
                v1::ExperimentSpec spec = record.experiment().spec();
                spec.mutable_meta()->set_tags(0, "u");
                return Update(record, "admin", spec, {}, kStart);
              }).ok());
  EXPECT_THAT(Ids(), ElementsAre("e", "d", "b", "a"));
  EXPECT_THAT(Ids("tags:t"), ElementsAre("b", "a"));
  EXPECT_THAT(Ids("name=job tags:t phase=succeeded"), ElementsAre("b"));
  EXPECT_THAT(Ids("tags:u"), ElementsAre("d"));
  EXPECT_THAT(Ids("tags:t phase=pending"), ElementsAre("a"));
  EXPECT_THAT(Ids("namespace=other name=odd owner=admin"), ElementsAre("e"));
  EXPECT_THAT(Ids("owner=nobody"), IsEmpty());
  // The tombstone. The others that are unfinished are only queued.
  EXPECT_EQ(store->ListActive()->size(), 1);
  EXPECT_THAT(Ids("namespace=x OR namespace=other OR namespace=y"), ElementsAre("e"));
}

TEST_P(StoreTest, TotalsFollowEachCommitAndAreCountedAgainAtAStart) {
  Totals totals;
  const auto follow = [&totals](const Totals& now) { totals = now; };
  store->AddFollower(follow);
  for (const char* id : {"a", "b", "c"}) ASSERT_TRUE(Insert(id).ok());
  ASSERT_TRUE(Mutate("b", Succeed).ok());
  ASSERT_TRUE(Mutate("c", Tombstone).ok());
  for (int start = 0; start < 2; ++start) {
    EXPECT_EQ(totals.sequence, 6);
    EXPECT_EQ(totals.by_phase[v1::PHASE_PENDING], 1);
    EXPECT_EQ(totals.by_phase[v1::PHASE_SUCCEEDED], 1);
    totals = {};
    Reopen();
    store->AddFollower(follow);
  }
}

TEST_P(StoreTest, TheCatalogReplacesOnlyWhatIsExpectedAndListsInByteOrder) {
  const std::unique_ptr<Catalog> catalog = store->OpenCatalog().value();
  const std::string bytes("\0\xff'?", 4);
  for (const char* name : {"b", "B", "a-b", "ab"}) {
    ASSERT_TRUE(catalog->Replace({"kind", name}, std::nullopt, name).value());
  }
  EXPECT_FALSE(catalog->Replace({"kind", "b"}, std::nullopt, "again").value());
  EXPECT_FALSE(catalog->Replace({"kind", "b"}, "other", "again").value());
  EXPECT_TRUE(catalog->Replace({"kind", "b"}, "b", bytes).value());
  EXPECT_TRUE(catalog->Replace({"kind", "ab"}, "ab", std::nullopt).value());
  EXPECT_THAT(catalog->List({"kind", ""}, 10).value(), ElementsAre("B", "a-b", bytes));
  EXPECT_THAT(catalog->List({"kind", "B"}, 1).value(), ElementsAre("a-b"));
  EXPECT_EQ(catalog->Get({"other", "b"}).value(), std::nullopt);
}

TEST_P(StoreTest, TheLogSaysWhetherAnExperimentHadEndedAtACursor) {
  ASSERT_TRUE(Insert("a").ok());
  ASSERT_TRUE(Mutate("a", Succeed).ok());
  ASSERT_TRUE(Insert("b").ok());
  EXPECT_EQ(Events(0, "a")->events_size(), 3);
  EXPECT_FALSE(Events(2, "a")->experiment_ended());
  EXPECT_TRUE(Events(3, "a")->experiment_ended());
  EXPECT_TRUE(absl::IsNotFound(Events(0, "c").status()));
  EXPECT_TRUE(absl::IsOutOfRange(Events(5).status()));
}

TEST_P(StoreTest, EachLeaderHasAHigherEpochOfTheSameInstallationAndFencesTheLast) {
  const auto elect = [this] {
    Leadership lead;
    const ElectionCallbacks callbacks{
        [&lead](const Leadership& won, const auto& /*active*/) { lead = won; },
        [](const RecordPtr&) {}, [] {}};
    EXPECT_EQ(store->Contend(callbacks), absl::OkStatus());
    store->Withdraw();
    return lead.epoch;
  };
  const auto write_as = [this](uint64_t epoch) {
    return Await([&](Store::Done done) {
             store->MutateAsLeader(epoch, "a", Succeed, std::move(done));
           })
        .status();
  };
  const std::string installation = store->installation_id();
  const uint64_t first = elect();
  Reopen();
  ASSERT_TRUE(Insert("a").ok());
  const uint64_t second = elect();
  EXPECT_GT(second, first);
  EXPECT_EQ(store->installation_id(), installation);
  EXPECT_TRUE(absl::IsAborted(write_as(first)));
  EXPECT_EQ(write_as(second), absl::OkStatus());
}

TEST_P(StoreTest, AStoreOfALaterFormatIsRefusedUntouched) {
  store.reset();
  if (GetParam() == Engine::kPostgres) {
    AskScratchPostgres("UPDATE format SET version = 1000");
    AskScratchPostgres("DELETE FROM leader");
    EXPECT_TRUE(absl::IsFailedPrecondition(Open().status()));
    EXPECT_EQ(AskScratchPostgres("SELECT version + (SELECT count(*) FROM leader) FROM format"),
              1000);
    return;
  }
  const std::string path = directory + "/experiments.db";
  SQLite::Database(path, SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 1000");
  const std::string before = ReadFile(path).value();
  EXPECT_TRUE(absl::IsFailedPrecondition(Open().status()));
  EXPECT_EQ(ReadFile(path).value(), before);
}

}  // namespace
}  // namespace slipway::experiment
