#include "services/experiment/scheduler/policy/quota.h"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

class QuotaTest : public ScratchStore {
 protected:
  void See(const std::string& id, int attempt, internal::v1::AttemptState state,
           v1::Reason reason = v1::REASON_UNSPECIFIED) {
    const auto observe = [&](Record& record) {
      return Observe(record, Seen(id, attempt, state, reason), {}, kStart);
    };
    ASSERT_TRUE(Mutate(id, observe).ok());
  }

  absl::StatusOr<RecordPtr> Create(const std::string& id, const std::string& extra = "",
                                   const std::optional<RequestKey>& key = std::nullopt) {
    const std::string name_space = NewRecord(id, extra).experiment().spec().meta().namespace_();
    return InsertInto(*store, id, extra, key, std::bind_front(ApplyLimits, limits.Of(name_space)));
  }

  NamespaceLimits limits;
};

INSTANTIATE_ON_BOTH_ENGINES(QuotaTest);

TEST_P(QuotaTest, ConcurrentCreatesFillTheSlotsAndTheQueueExactly) {
  limits = {.defaults = {.running = 3, .queued = 5}};
  std::atomic<int> started = 0;
  std::atomic<int> held = 0;
  {
    std::vector<std::jthread> writers(16);
    for (size_t writer = 0; writer < writers.size(); ++writer) {
      writers[writer] = std::jthread([&, writer] {
        const absl::StatusOr<RecordPtr> record = Create(absl::StrCat(writer));
        if (record.ok()) ++((*record)->has_wait() ? held : started);
        EXPECT_TRUE(record.ok() || absl::IsResourceExhausted(record.status())) << record.status();
      });
    }
  }
  EXPECT_EQ(started, 3);
  EXPECT_EQ(held, 5);
}

TEST_P(QuotaTest, ARefusalNamesTheLimitAndLeavesTheRequestIdUnused) {
  limits = {.defaults = {.queued = 1}, .overrides = {{"other", {}}}};
  const RequestKey first{"admin", "default", "first"};
  const RequestKey second{"admin", "default", "second"};
  ASSERT_TRUE(Create("a", "", first).ok());
  EXPECT_THAT(std::string(Create("b", "", second).status().message()),
              testing::HasSubstr("\"default\" may queue 1 experiment (maxQueued)"));
  EXPECT_TRUE(absl::IsAlreadyExists(Create("c", "", first).status()));
  EXPECT_TRUE(Create("d", R"(meta { namespace: "other" })").ok());
  EXPECT_TRUE(Create("e", R"(meta { namespace: "other" })").ok());
  See("a", 1, internal::v1::ATTEMPT_STATE_RUNNING);
  EXPECT_TRUE(Create("b", "", second).ok());
}

TEST_P(QuotaTest, ASlotCountsThroughARetryAndUntilADeletedJobIsGone) {
  limits = {.defaults = {.running = 1, .queued = 0}};
  ASSERT_TRUE(Create("a").ok());
  See("a", 1, internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_EXIT_CODE);
  EXPECT_FALSE(Create("b").ok());
  ASSERT_TRUE(Mutate("a", [](Record& record) { return Tick(record, absl::Now()); }).ok());
  ASSERT_TRUE(Mutate("a", [](Record& record) { return Delete(record, kStart); }).ok());
  EXPECT_FALSE(Create("b").ok());
  See("a", 2, internal::v1::ATTEMPT_STATE_STOPPED);
  EXPECT_TRUE(Create("b").ok());
}

TEST_P(QuotaTest, ThePendingTimeoutRunsWhileASlotIsAwaited) {
  limits = {.defaults = {.running = 0}};
  Record record = *Create("a", "run_policy { pending_timeout_seconds: 5 }").value();
  Tick(record, absl::Now() + absl::Minutes(1));
  EXPECT_EQ(record.stop_reason(), v1::REASON_PENDING_TIMEOUT);
  EXPECT_THAT(record.experiment().status().message(), testing::HasSubstr("(maxRunning)"));
}

}  // namespace
}  // namespace slipway::experiment
