#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/time/time.h"
#include "common/event/event_loop.h"

namespace slipway::submitter {

// A thread for calls that may never return, such as those on a network file system. A mount that
// hangs then takes this thread and no other. It starts when it is first needed. Thread-safe.
class BlockingWorker {
 public:
  void Post(EventLoop::Task task) {
    std::call_once(started_, [this] { loop_.Start(); });
    loop_.Post([this, task = std::move(task)] {
      busy_since_ = Clock::System().Monotonic() / absl::Milliseconds(1);
      task();
      busy_since_ = kIdle;
    });
  }

  // The result of `function`, or nothing after `patience`. It may run later still, so it must own
  // what it uses. Behind a task that has already taken that long, it is not even queued.
  template <typename Function>
  auto Call(absl::Duration patience, Function function) -> std::optional<decltype(function())> {
    const int64_t since = busy_since_;
    if (since != kIdle && Clock::System().Monotonic() - absl::Milliseconds(since) >= patience) {
      return std::nullopt;
    }
    auto task = std::make_shared<std::packaged_task<decltype(function())()>>(std::move(function));
    auto result = task->get_future();
    Post([task] { (*task)(); });
    if (result.wait_for(absl::ToChronoMilliseconds(patience)) != std::future_status::ready) {
      return std::nullopt;
    }
    return result.get();
  }

 private:
  static constexpr int64_t kIdle = -1;

  std::once_flag started_;
  // In milliseconds of the monotonic clock.
  std::atomic<int64_t> busy_since_ = kIdle;
  EventLoop loop_;
};

}  // namespace slipway::submitter
