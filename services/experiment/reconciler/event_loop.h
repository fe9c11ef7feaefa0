#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/time/time.h"

namespace slipway::experiment {

// One thread that runs tasks in turn. Thread-safe.
class EventLoop {
 public:
  using Task = std::function<void()>;
  using Timer = std::pair<absl::Time, uint64_t>;

  ~EventLoop() { Stop(); }

  // Tasks that were posted before now run first.
  void Start();
  // Waits for the task under way, and runs no more.
  void Stop();

  void Post(Task task);

  // By the wall clock, which is what stored deadlines are written in.
  Timer PostAt(absl::Time time, Task task);
  void Cancel(const Timer& timer);

 private:
  // Empty once stopped.
  Task NextTask();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> ready_;
  std::map<Timer, Task> timers_;
  uint64_t timers_made_ = 0;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace slipway::experiment
