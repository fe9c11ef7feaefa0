#include <gmock/gmock.h>

#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/model/experiment_view.h"
#include "services/experiment/model/record_state.h"
#include "tests/services/experiment/records.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

constexpr size_t kStubLimit = 4 << 20;

class AttemptsTest : public ScratchStore {
 protected:
  // Ends the open attempt with so many replicas, each with a long message, and opens the next.
  void FailAndRetry(const std::string& id, v1::Reason reason, int replicas = 1) {
    const auto fail = [&](Record& record) {
      auto seen =
          Seen(id, LastAttempt(record).number(), internal::v1::ATTEMPT_STATE_FAILED, reason);
      if (reason == v1::REASON_REQUEUED) seen.clear_start_time();
      for (int index = 0; index < replicas; ++index) {
        v1::Replica& replica = *seen.add_replicas();
        replica.set_index(index);
        replica.set_state(v1::REPLICA_STATE_FAILED);
        replica.set_message(std::string(500, 'x'));
      }
      return Observe(record, seen, {}, kStart);
    };
    ASSERT_TRUE(Mutate(id, fail).ok());
    ASSERT_TRUE(
        Mutate(id, [](Record& record) { return Tick(record, kStart + absl::Hours(1)); }).ok());
  }

  v1::Experiment Shown(const std::string& id) {
    return store->WithAttempts(store->Get(id).value().experiment()).value();
  }
};

INSTANTIATE_ON_BOTH_ENGINES(AttemptsTest);

TEST_P(AttemptsTest, TheRecordDoesNotGrowAndTheBudgetStillCountsEveryAttempt) {
  ASSERT_TRUE(Insert("a", "run_policy { backoff_limit: 40 }").ok());
  FailAndRetry("a", v1::REASON_EXIT_CODE);
  const size_t early = store->Get("a")->ByteSizeLong();
  for (int retry = 2; retry <= 40; ++retry) FailAndRetry("a", v1::REASON_EXIT_CODE);
  EXPECT_LT(store->Get("a")->ByteSizeLong(), early + 20);
  EXPECT_EQ(Shown("a").status().phase(), v1::PHASE_RESTARTING);

  FailAndRetry("a", v1::REASON_EXIT_CODE);
  const v1::ExperimentStatus status = Shown("a").status();
  EXPECT_EQ(status.phase(), v1::PHASE_FAILED);
  ASSERT_EQ(status.attempts_size(), 41);
  for (int number = 1; const v1::Attempt& attempt : status.attempts()) {
    EXPECT_EQ(attempt.number(), number++);
    EXPECT_EQ(attempt.replicas_size(), 1);
  }
}

TEST_P(AttemptsTest, ThePendingTimeoutRunsOnThroughRequeuesButNotThroughAFailure) {
  const RecordPtr created = Insert("a", "run_policy { pending_timeout_seconds: 60 }").value();
  for (int count = 0; count < 3; ++count) FailAndRetry("a", v1::REASON_REQUEUED);
  EXPECT_EQ(PendingTimeoutTime(store->Get("a").value()), PendingTimeoutTime(*created));
  FailAndRetry("a", v1::REASON_EXIT_CODE);
  EXPECT_EQ(PendingTimeoutTime(store->Get("a").value()), kStart + absl::Minutes(61));
}

TEST_P(AttemptsTest, WideJobsFitAStubAndTheirAttemptsArePagedInFull) {
  for (const char* id : {"a", "b"}) {
    ASSERT_TRUE(Insert(id, "run_policy { backoff_limit: 20 }").ok());
    for (int count = 0; count < 10; ++count) FailAndRetry(id, v1::REASON_EXIT_CODE, 1024);
  }
  const v1::Experiment shown = Shown("a");
  EXPECT_LT(shown.ByteSizeLong(), kStubLimit);
  ASSERT_EQ(shown.status().attempts_size(), 11);
  EXPECT_TRUE(shown.status().attempts(0).summarized());
  EXPECT_EQ(shown.status().attempts(0).reason(), v1::REASON_EXIT_CODE);
  EXPECT_EQ(shown.status().attempts(9).replicas_size(), 1024);

  const ListPage first = store->List({.limit = 10}).value();
  ASSERT_EQ(first.experiments.size(), 1);
  const ListPage second = store->List({.cursor = first.next, .limit = 10}).value();
  EXPECT_EQ(second.experiments.at(0).id(), "a");
  EXPECT_FALSE(second.next);

  const std::vector<v1::Attempt> page =
      store->ListAttempts(store->Get("a").value(), 2, 100).value();
  ASSERT_EQ(page.size(), 2);
  EXPECT_EQ(page[0].number(), 2);
  EXPECT_EQ(page[0].replicas(1023).message().size(), 500);
}

TEST_P(AttemptsTest, AttemptsGoWithTheirRecord) {
  ASSERT_TRUE(Insert("a").ok());
  FailAndRetry("a", v1::REASON_EXIT_CODE);
  const Record record = store->Get("a").value();
  ASSERT_TRUE(Await([&](Store::Done done) { store->Remove("a", std::move(done)); }).ok());
  EXPECT_TRUE(absl::IsNotFound(store->WithAttempts(record.experiment()).status()));
}

TEST_P(AttemptsTest, ARecordOfFormatOneKeepsItsAttemptsAndItsReasonsToWait) {
  Record old = NewRecord("a");
  const Change change = Begin(old, kStart);
  Observe(old, Seen("a", 1, internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_EXIT_CODE), {}, kStart);
  Tick(old, kStart + absl::Hours(1));
  old.clear_queued();
  old.set_quota_wait_text(
      R"(waiting for its turn: namespace "n1" may run 12 experiments at a time)");
  old.set_outage_text("waiting for the submitter");
  ASSERT_TRUE(Await([&](Store::Done done) {
                store->Insert(old, change, std::nullopt, nullptr, std::move(done));
              }).ok());

  EXPECT_TRUE(IsQueued(store->Get("a").value()));
  EXPECT_TRUE(IsTargetAway(store->Get("a").value()));
  EXPECT_EQ(Shown("a").status().attempts_size(), 2);
  FailAndRetry("a", v1::REASON_EXIT_CODE);
  EXPECT_THAT(Shown("a").status().attempts(1).reason(), v1::REASON_EXIT_CODE);
  EXPECT_EQ(store->ListAttempts(store->Get("a").value(), 1, 100)->size(), 3);
}

TEST(ExperimentView, NoNumberOfAttemptsOrLengthOfMessagesPassesAStubsLimit) {
  v1::Experiment experiment;
  experiment.mutable_spec()->mutable_meta()->set_cmd(std::string(1 << 20, 'x'));
  v1::Attempt& last = *experiment.mutable_status()->add_attempts();
  last.set_number(50'000);
  for (int index = 0; index < 1024; ++index)
    last.add_replicas()->set_message(std::string(4000, 'x'));

  ExperimentView view(std::move(experiment));
  while (const int number = view.wanted()) {
    v1::Attempt attempt;
    attempt.set_number(number);
    attempt.set_message(std::string(2000, 'x'));
    view.Add(std::move(attempt));
  }
  const v1::Experiment shown = std::move(view).Finish();

  EXPECT_LT(shown.ByteSizeLong(), kStubLimit);
  ASSERT_EQ(shown.status().attempts_size(), 50'000);
  EXPECT_EQ(shown.status().attempts(0).number(), 1);
  EXPECT_EQ(shown.status().attempts(49'999).replicas_size(), 1024);
}

}  // namespace
}  // namespace slipway::experiment
