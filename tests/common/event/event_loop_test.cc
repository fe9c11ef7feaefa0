#include "common/event/event_loop.h"

#include <gmock/gmock.h>
#include <sys/eventfd.h>

#include <atomic>
#include <semaphore>

#include "common/base/file_descriptor.h"

namespace slipway {
namespace {

using testing::ElementsAre;

class ManualClock : public Clock {
 public:
  absl::Time Now() const override { return absl::FromUnixSeconds(wall_seconds); }
  absl::Duration Monotonic() const override { return absl::Seconds(elapsed_seconds.load()); }

  std::atomic<int64_t> wall_seconds = 0;
  std::atomic<int64_t> elapsed_seconds = 0;
};

class EventLoopTest : public testing::Test {
 protected:
  EventLoopTest() { loop.Start(); }
  ~EventLoopTest() override { loop.Stop(); }

  EventLoop::Task Note(int number) {
    return [this, number] { ran.push_back(number); };
  }

  std::vector<int> RanSoFar() {
    return loop.Call([this] {
      loop.RunDueTimers();
      return ran;
    });
  }

  ManualClock clock;
  EventLoop loop{clock};
  std::vector<int> ran;
};

TEST_F(EventLoopTest, StopRunsWhatWasPostedInOrderAndNothingLater) {
  for (const int number : {1, 2, 3}) loop.Post(Note(number));
  loop.Stop();
  loop.Post(Note(4));
  loop.Stop();
  EXPECT_THAT(ran, ElementsAre(1, 2, 3));
}

TEST_F(EventLoopTest, ADeadlineFollowsTheWallClockAndADelayDoesNot) {
  const OperationHandle delay = loop.Call([this] {
    loop.At(absl::FromUnixSeconds(20), Note(2));
    loop.At(absl::FromUnixSeconds(10), Note(1));
    loop.At(absl::FromUnixSeconds(21), Note(4));
    return loop.After(absl::Seconds(5), Note(3));
  });
  EXPECT_THAT(RanSoFar(), ElementsAre());
  clock.wall_seconds = 20;
  EXPECT_THAT(RanSoFar(), ElementsAre(1, 2));
  clock.elapsed_seconds = 5;
  EXPECT_THAT(RanSoFar(), ElementsAre(1, 2, 3));
}

TEST_F(EventLoopTest, ACancelledOrDroppedTimerNeverRuns) {
  loop.Call([this] {
    loop.Cancel(loop.At(absl::FromUnixSeconds(1), Note(1)));
    const OperationHandle dropped = loop.After(absl::Seconds(1), Note(2));
    loop.At(absl::FromUnixSeconds(2), Note(3));
  });
  clock.wall_seconds = clock.elapsed_seconds = 2;
  EXPECT_THAT(RanSoFar(), ElementsAre(3));
}

TEST(EventLoop, AnEarlyTimerIsNotHeldUpByALateOneThatWasSetBefore) {
  std::binary_semaphore fired(0);
  EventLoop loop;
  loop.At(absl::InfiniteFuture(), [] {});
  loop.Start();
  loop.Post([&] { loop.At(loop.Now() + absl::Milliseconds(1), [&] { fired.release(); }); });
  // The loop would wake by itself only after a minute.
  EXPECT_TRUE(fired.try_acquire_for(std::chrono::seconds(50)));
}

TEST_F(EventLoopTest, AWatchFiresForAsLongAsItsDescriptorIsReadableAndLeavesItOpen) {
  const FileDescriptor counter(eventfd(3, EFD_CLOEXEC | EFD_SEMAPHORE));
  std::promise<void> done;
  const auto take_one = [&] {
    eventfd_t one = 0;
    ran.push_back(eventfd_read(counter.get(), &one));
    if (ran.size() < 2) return;
    loop.Unwatch(counter.get());
    done.set_value();
  };
  ASSERT_TRUE(loop.Call([&] { return loop.Watch(counter.get(), take_one); }).ok());
  done.get_future().wait();

  EXPECT_THAT(RanSoFar(), ElementsAre(0, 0));
  eventfd_t last = 0;
  EXPECT_EQ(eventfd_read(counter.get(), &last), 0);
}

TEST(EventLoopDeathTest, UseFromTheWrongThreadAborts) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EventLoop loop;
  loop.Start();
  EXPECT_DEATH(loop.At(loop.Now(), [] {}), "another thread");
  EXPECT_DEATH(loop.Call([&] { loop.Call([] {}); }), "wait for itself");
}

}  // namespace
}  // namespace slipway
