#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/retention/pruner.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

class RetentionTest : public ScratchStore {
 protected:
  // Makes three events.
  void Finish(const std::string& id, absl::Time end = absl::Now()) {
    ASSERT_TRUE(Insert(id, "", RequestKey{"admin", "default", id}).ok());
    ASSERT_TRUE(Mutate(id, [&](Record& record) {
                  return Observe(record, Seen(id, 1, internal::v1::ATTEMPT_STATE_SUCCEEDED), {},
                                 end);
                }).ok());
  }

  void Remove(const std::string& id) {
    ASSERT_TRUE(Await([&](Store::Done done) { store->Remove(id, std::move(done)); }).ok());
  }

  // The sequences of one page, or the code of its error.
  std::string Replay(uint64_t after, const std::string& id = "") {
    internal::v1::ListEventsRequest request;
    request.set_after_sequence(after);
    request.set_experiment_id(id);
    const auto page = store->ListEvents(request);
    if (!page.ok()) return absl::StatusCodeToString(page.status().code());
    std::string sequences;
    for (const v1::Event& event : page->events()) absl::StrAppend(&sequences, event.sequence());
    return sequences;
  }

  bool Remembers(const std::string& id) {
    return store->FindRequest({"admin", "default", id}).value().has_value();
  }

  const absl::Time tomorrow = absl::Now() + absl::Hours(24);
};

INSTANTIATE_ON_BOTH_ENGINES(RetentionTest);

TEST_P(RetentionTest, ACursorBelowTheFloorIsOutOfRangeAndZeroMeansAllThatIsKept) {
  Finish("old");
  Finish("new", tomorrow);
  EXPECT_FALSE(store->Prune({.events = tomorrow, .limit = 100}).value());
  EXPECT_EQ(Replay(3), "OUT_OF_RANGE");
  EXPECT_EQ(Replay(4), "56");
  EXPECT_EQ(Replay(0), "56");
}

TEST_P(RetentionTest, AnExperimentsEventsLastAsLongAsItDoes) {
  Finish("a");
  Finish("b");
  Remove("b");
  EXPECT_EQ(Replay(0, "b"), "456");
  ASSERT_TRUE(store->Prune({.events = tomorrow, .limit = 100}).ok());
  EXPECT_EQ(Replay(0, "a"), "123");
  EXPECT_EQ(Replay(1, "a"), "23");
  EXPECT_EQ(Replay(4, "a"), "OUT_OF_RANGE");
  EXPECT_EQ(Replay(0, "b"), "NOT_FOUND");
}

TEST_P(RetentionTest, ASnapshotLastsUntilNoExperimentHasNamedItForAWhile) {
  const auto name = [this](const std::string& id, const std::string& snapshot) {
    return Mutate(id,
                  [&](Record& record) {
                    record.mutable_experiment()->mutable_spec()->mutable_code()->set_snapshot(
                        snapshot);
                    return Change{.modified = true};
                  })
        .status();
  };
  const auto kept_after_pruning = [this](absl::Time cutoffs) {
    while (store->Prune({.snapshots = cutoffs}).value()) {
    }
    std::string kept;
    for (const char* id : {"1", "2", "3"}) kept += store->GetSnapshot(id).value_or("");
    return kept;
  };
  const absl::Time earlier = absl::Now() - absl::Hours(1);
  for (const char* id : {"1", "2", "3", "3"}) ASSERT_TRUE(store->PutSnapshot(id, "ana", id).ok());
  for (const char* id : {"a", "b"}) {
    ASSERT_TRUE(Insert(id).ok());
    ASSERT_TRUE(name(id, "1").ok());
  }
  ASSERT_TRUE(name("b", "2").ok());
  EXPECT_TRUE(absl::IsInvalidArgument(name("b", "4")));
  ASSERT_TRUE(store->PutSnapshot("1", "ben", "1").ok());

  EXPECT_EQ(kept_after_pruning(earlier), "123");
  EXPECT_EQ(kept_after_pruning(tomorrow), "12");
  Remove("a");
  EXPECT_EQ(kept_after_pruning(earlier), "12");
  EXPECT_EQ(kept_after_pruning(tomorrow), "2");
}

TEST_P(RetentionTest, AUserCanHaveOnlySoManySnapshotsThatNothingUses) {
  for (int number = 0; number < 1000; ++number) {
    ASSERT_TRUE(store->PutSnapshot(absl::StrCat(number), "ana", "x").ok());
  }
  EXPECT_TRUE(absl::IsFailedPrecondition(store->PutSnapshot("more", "ana", "x")));
  EXPECT_TRUE(store->PutSnapshot("7", "ana", "x").ok());
  EXPECT_TRUE(store->PutSnapshot("more", "ben", std::string(15 << 20, 'x')).ok());
  EXPECT_EQ(store->GetSnapshot("more")->size(), 15 << 20);
}

TEST_P(RetentionTest, SequencesGoOnAfterEveryEventHasBeenDropped) {
  Finish("a");
  Remove("a");
  ASSERT_TRUE(store->Prune({.events = tomorrow, .limit = 100}).ok());
  Reopen();
  EXPECT_EQ(store->List({})->sequence, 3);
  Finish("b");
  EXPECT_EQ(Replay(3), "456");
}

TEST_P(RetentionTest, OneCallDoesOneBatch) {
  Finish("a");
  EXPECT_TRUE(store->Prune({.events = tomorrow, .limit = 2}).value());
  EXPECT_EQ(Replay(0), "3");
  EXPECT_FALSE(store->Prune({.events = tomorrow, .limit = 2}).value());
  EXPECT_EQ(Replay(0), "");
}

TEST_P(RetentionTest, ARequestIdIsRememberedForAWeekAfterItsExperimentIsGone) {
  Finish("kept");
  Finish("gone");
  Remove("gone");
  Pruner pruner(*store, {.keep_events = absl::Seconds(1)});
  ASSERT_TRUE(pruner.PruneOnce(absl::Now() + absl::Hours(6 * 24)).ok());
  EXPECT_TRUE(Remembers("gone"));
  ASSERT_TRUE(pruner.PruneOnce(absl::Now() + absl::Hours(8 * 24)).ok());
  EXPECT_FALSE(Remembers("gone"));
  EXPECT_TRUE(Remembers("kept"));
}

TEST_P(RetentionTest, OnlyExperimentsThatEndedLongAgoExpire) {
  Finish("old");
  Finish("recent", tomorrow);
  ASSERT_TRUE(Insert("unfinished").ok());
  ASSERT_TRUE(Pruner(*store, {}).PruneOnce(tomorrow).ok());
  EXPECT_FALSE(store->Get("old")->deleted());
  EXPECT_EQ(Replay(0), "1234567");

  Pruner pruner(*store, {.keep_experiments = absl::Hours(1)});
  for (int sweep = 0; sweep < 2; ++sweep) ASSERT_TRUE(pruner.PruneOnce(tomorrow).ok());
  EXPECT_TRUE(store->Get("old")->deleted());
  EXPECT_THAT(store->Get("old")->experiment().status().message(), testing::StartsWith("expired"));
  EXPECT_EQ(Replay(7), "8");
}

}  // namespace
}  // namespace slipway::experiment
