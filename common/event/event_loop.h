#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/base/clock.h"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace slipway {

// Keeps a timer or a request alive. Once it is dropped, none of the operation's callbacks runs. A
// callback may drop its own handle.
using OperationHandle = std::shared_ptr<void>;

// One thread that runs tasks in turn, so that what only its tasks touch needs no lock. Its owner
// calls Stop before it destroys anything that a task uses.
class EventLoop {
 public:
  using Task = std::function<void()>;
  using Timer = std::pair<absl::Time, uint64_t>;

  // What a descriptor is watched for.
  struct Interest {
    bool read = false;
    bool write = false;
  };

  // `clock` must outlive the loop.
  explicit EventLoop(const Clock& clock = Clock::System());
  ~EventLoop();

  // Starts the thread, once. Tasks that were posted before now run first.
  void Start();
  // Runs the tasks that have been posted so far, and ends the thread. Later tasks never run.
  void Stop();

  // Thread-safe. Tasks run in the order in which they were posted.
  void Post(Task task);

  // Runs `function` on a running loop, and waits for its result. For other threads only.
  template <typename Function>
  auto Call(Function function) {
    CheckOffThread();
    auto task = std::make_shared<std::packaged_task<decltype(function())()>>(std::move(function));
    auto result = task->get_future();
    Post([task] { (*task)(); });
    return result.get();
  }

  // Thread-safe.
  absl::Time Now() const { return clock_.Now(); }

  // The rest are for the loop's own thread while it runs, and abort the process on any other.

  void CheckOnThread() const;

  // Runs `task` once the wall clock has reached `time`.
  Timer At(absl::Time time, Task task);
  // Does nothing if the timer has run.
  void Cancel(const Timer& timer);

  // Runs `task` after `delay`, whatever happens to the wall clock.
  [[nodiscard]] OperationHandle After(absl::Duration delay, Task task);

  // The loop does this by itself. A test calls it when it has moved its clock.
  void RunDueTimers();

  // Runs `task` whenever `descriptor` is ready, in place of any earlier watch of it. The descriptor
  // becomes non-blocking. Unwatch it before closing it.
  absl::Status Watch(int descriptor, Task task, Interest interest = {true, false});
  void Unwatch(int descriptor);

  // For code that does its own I/O with Asio.
  boost::asio::io_context& context();

 private:
  struct State;

  void CheckOffThread() const;
  void WakeForTimers();

  const Clock& clock_;
  const std::unique_ptr<State> state_;
};

}  // namespace slipway
