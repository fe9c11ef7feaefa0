#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/lifecycle/update.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

class ListingTest : public ScratchStore {
 protected:
  int Pick(int count) { return static_cast<int>(random() % count); }

  // The clock mostly goes on, and now and then far back.
  void Fill(int count) {
    std::vector<Insertion> all;
    absl::Time now = kStart;
    for (int number = 0; number < count; ++number) {
      now += Pick(40) == 0 ? absl::Seconds(-30) : absl::Milliseconds(Pick(2500));
      Record record = NewRecord(absl::StrCat("x", number));
      v1::Meta& meta = *record.mutable_experiment()->mutable_spec()->mutable_meta();
      meta.set_name(absl::StrCat("n", Pick(12)));
      (*meta.mutable_labels())["a"] = absl::StrCat(Pick(3));
      if (Pick(2) == 0) (*meta.mutable_labels())["b"] = absl::StrCat(Pick(20));
      if (Pick(4) == 0) meta.add_tags("t");
      record.set_target(Pick(5) == 0 ? "far" : "default");
      Change change = Begin(record, now);
      if (const int fate = Pick(3); fate > 0) {
        const auto end = fate == 1
                             ? Seen("", 1, internal::v1::ATTEMPT_STATE_SUCCEEDED)
                             : Seen("", 1, internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_LOST);
        Observe(record, end, {}, kStart + absl::Seconds(Pick(100)));
      }
      all.push_back({std::move(record), std::move(change)});
    }
    const auto insert = [&](Store::DoneAll done) {
      store->InsertAll(std::move(all), std::move(done));
    };
    records = FutureOf<std::vector<RecordPtr>>(insert).get().value();
  }

  std::string Time() { return absl::FormatTime(kStart + absl::Milliseconds(Pick(150'000))); }

  std::string RandomFilter(int depth) {
    if (depth > 0 && Pick(3) > 0) {
      return absl::StrCat(Pick(6) == 0 ? "NOT (" : "(", RandomFilter(depth - 1),
                          Pick(3) == 0 ? " OR " : " AND ", RandomFilter(depth - 1), ")");
    }
    const std::vector<std::string> tests = {absl::StrCat("labels.a = ", Pick(4)),
                                            absl::StrCat("labels.b = ", Pick(20)),
                                            absl::StrCat("name = n", Pick(12)),
                                            absl::StrCat("id = x", Pick(300)),
                                            "name = n1*",
                                            "labels:b",
                                            "tags:t",
                                            "target = far",
                                            "phase != FAILED",
                                            "phase = SUCCEEDED",
                                            "reason = LOST",
                                            "reason = UNSPECIFIED",
                                            "createTime >= " + Time(),
                                            "createTime < " + Time(),
                                            "endTime > " + Time()};
    return tests[Pick(static_cast<int>(tests.size()))];
  }

  std::vector<std::string> Listed(ListQuery query) {
    std::vector<std::string> ids;
    do {
      const ListPage page = store->List(query).value();
      EXPECT_LE(std::ssize(page.experiments), query.limit);
      for (const v1::Experiment& experiment : page.experiments) ids.push_back(experiment.id());
      query.cursor = page.next;
    } while (query.cursor);
    return ids;
  }

  // With no index.
  std::vector<std::string> Expected(const ListQuery& query) const {
    std::vector<v1::Event> all;
    for (const RecordPtr& record : records)
      DescribeSubject(record->experiment(), all.emplace_back());
    std::erase_if(all, [&query](const v1::Event& one) {
      return !Matches(query.filter, one) ||
             (query.order == ListOrder::kEndTime && !one.has_end_time());
    });
    if (query.order == ListOrder::kName) std::ranges::stable_sort(all, {}, &v1::Event::name);
    if (query.order == ListOrder::kEndTime) {
      std::ranges::stable_sort(all, {},
                               [](const v1::Event& one) { return one.end_time().seconds(); });
    }
    if (query.descending) std::ranges::reverse(all);
    std::vector<std::string> ids;
    ids.reserve(all.size());
    for (const v1::Event& one : all) ids.push_back(one.experiment_id());
    return ids;
  }

  std::mt19937 random{7};  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  std::vector<RecordPtr> records;
};

INSTANTIATE_ON_BOTH_ENGINES(ListingTest);

TEST_P(ListingTest, PagesOfRandomQueriesHoldJustWhatMatchesInOrder) {
  Fill(300);
  for (int round = 0; round < 30; ++round) {
    RecordPtr& record = records[Pick(300)];
    v1::ExperimentSpec spec = record->experiment().spec();
    (*spec.mutable_meta()->mutable_labels())["a"] = "3";
    spec.mutable_meta()->clear_tags();
    record = Mutate(record->experiment().id(), [&](Record& stored) {
               return Update(stored, "admin", spec, {}, kStart);
             }).value();
  }
  size_t found = 0;
  for (int round = 0; round < 150; ++round) {
    const std::string text = RandomFilter(3);
    const ListQuery query{.filter = ParseFilter(text, FilterOver::kExperiments).value(),
                          .order = static_cast<ListOrder>(round % 4 % 3),
                          .descending = Pick(2) == 0,
                          .may_end_early = true,
                          .view = v1::VIEW_BASIC,
                          .limit = 5 + Pick(80)};
    const std::vector<std::string> expected = Expected(query);
    ASSERT_EQ(Listed(query), expected) << text << " in round " << round;
    found += expected.size();
  }
  EXPECT_GT(found, 5000);
}

TEST_P(ListingTest, ALongSearchEndsItsPageEarlyAndTheNextGoesOn) {
  Fill(5500);
  ListQuery query{.filter = ParseFilter("id = *x0", FilterOver::kExperiments).value(),
                  .may_end_early = true};
  const ListPage first = store->List(query).value();
  EXPECT_THAT(first.experiments, testing::IsEmpty());
  query.cursor = first.next;
  ASSERT_TRUE(query.cursor);
  EXPECT_THAT(Listed(query), testing::ElementsAre("x0"));
}

TEST_P(ListingTest, ABatchWithOneUsedRequestIdStoresNothing) {
  const RequestKey used{"admin", "default", "used"};
  ASSERT_TRUE(Insert("a", "", used).ok());
  std::vector<Insertion> all;
  for (const char* id : {"b", "c"}) {
    Insertion& one = all.emplace_back(Insertion{NewRecord(id)});
    one.change = Begin(one.record, kStart);
  }
  all.back().request = used;
  const auto insert = [&](Store::DoneAll done) {
    store->InsertAll(std::move(all), std::move(done));
  };
  EXPECT_TRUE(absl::IsAlreadyExists(FutureOf<std::vector<RecordPtr>>(insert).get().status()));
  EXPECT_THAT(Listed({.limit = 5}), testing::ElementsAre("a"));
}

}  // namespace
}  // namespace slipway::experiment
