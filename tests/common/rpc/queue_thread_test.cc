#include "common/rpc/queue_thread.h"

#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>

#include <array>
#include <future>
#include <numeric>
#include <set>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"

namespace slipway {
namespace {

class QueueThreadTest : public testing::Test {
 protected:
  // As in a server. TSan cannot see the detector's own lock.
  static void SetUpTestSuite() {
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  }

  void AwaitPosted() {
    std::promise<void> reached;
    thread_.Post([&reached] { reached.set_value(); });
    reached.get_future().wait();
  }

  QueueThread thread_{grpc::ServerBuilder().AddCompletionQueue()};
};

TEST_F(QueueThreadTest, RunsEachPostersTasksInOrderOnOneThread) {
  constexpr int kTasks = 2000;
  std::array<std::vector<int>, 4> runs;
  std::set<std::thread::id> threads;
  {
    std::vector<std::jthread> posters;
    posters.reserve(runs.size());
    for (std::vector<int>& run : runs) {
      posters.emplace_back([&] {
        for (int task = 0; task < kTasks; ++task) {
          thread_.Post([&run, &threads, task] {
            run.push_back(task);
            threads.insert(std::this_thread::get_id());
          });
        }
      });
    }
  }
  AwaitPosted();

  std::vector<int> in_order(kTasks);
  std::iota(in_order.begin(), in_order.end(), 0);
  for (const std::vector<int>& run : runs) EXPECT_EQ(run, in_order);
  EXPECT_EQ(threads.size(), 1);
}

TEST_F(QueueThreadTest, ATaskMayPostAnother) {
  std::vector<int> order;
  thread_.Post([&] {
    thread_.Post([&] { order.push_back(2); });
    order.push_back(1);
  });
  AwaitPosted();
  AwaitPosted();

  EXPECT_EQ(order, std::vector({1, 2}));
}

}  // namespace
}  // namespace slipway
