#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/file_descriptor.h"

namespace slipway::submitter {

// A thread that runs tasks one at a time, so that what only it touches needs no lock.
class EventLoop {
 public:
  using Task = std::function<void()>;
  using Timer = std::pair<absl::Time, uint64_t>;

  static absl::StatusOr<std::unique_ptr<EventLoop>> Create();
  ~EventLoop() { Join(); }

  // Runs the tasks posted so far and ends the thread. Later tasks never run.
  void Join();

  // Thread-safe. Tasks run in the order in which they were posted.
  void Post(Task task);

  // Runs `function` on the loop and waits for its result. For other threads only.
  template <typename Function>
  auto Call(Function function) {
    auto task = std::make_shared<std::packaged_task<decltype(function())()>>(std::move(function));
    auto result = task->get_future();
    Post([task] { (*task)(); });
    return result.get();
  }

  // The rest are for the loop's own thread.

  Timer At(absl::Time time, Task task);
  // Does nothing if it has run.
  void Cancel(const Timer& timer) { timers_.erase(timer); }

  // Runs `task` whenever `descriptor` is readable. Unwatch it before closing it.
  absl::Status Watch(int descriptor, Task task);
  void Unwatch(int descriptor);

 private:
  EventLoop() = default;

  void Run();
  void RunPosted();
  void RunTimers();
  int MillisToNextTimer() const;

  FileDescriptor epoll_;
  FileDescriptor doorbell_;
  std::mutex mutex_;
  std::vector<Task> posted_;  // Guarded by mutex_.
  std::map<Timer, Task> timers_;
  uint64_t timers_made_ = 0;
  std::map<int, Task> watched_;
  bool running_ = true;
  std::thread thread_;
};

}  // namespace slipway::submitter
