#include "common/base/backoff.h"

#include <gtest/gtest.h>

#include <set>

namespace slipway {
namespace {

TEST(Backoff, TheWaitDoublesUpToTheLongestUntilItIsReset) {
  Backoff backoff({.first = absl::Seconds(1), .longest = absl::Seconds(5)});
  for (const int seconds : {1, 2, 4, 5, 5}) EXPECT_EQ(backoff.Next(), absl::Seconds(seconds));
  backoff.Reset();
  EXPECT_EQ(backoff.Next(), absl::Seconds(1));
}

TEST(Backoff, AnyNumberOfFailuresGivesAFiniteWait) {
  EXPECT_EQ((BackoffPolicy{absl::Seconds(1), absl::Hours(1)}.Delay(1'000'000)), absl::Hours(1));
  EXPECT_EQ((BackoffPolicy{{}, absl::Hours(1)}.Delay(1'000'000)), absl::ZeroDuration());
}

TEST(Backoff, JitterTakesOffUpToItsShare) {
  Backoff backoff({.first = absl::Seconds(8), .longest = absl::Seconds(8), .jitter = 0.25});
  std::set<absl::Duration> waits;
  for (int count = 0; count < 100; ++count) waits.insert(backoff.Next());
  EXPECT_GE(*waits.begin(), absl::Seconds(6));
  EXPECT_LE(*waits.rbegin(), absl::Seconds(8));
  EXPECT_GT(waits.size(), 50);
}

}  // namespace
}  // namespace slipway
