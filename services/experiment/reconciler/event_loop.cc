#include "services/experiment/reconciler/event_loop.h"

#include "absl/time/clock.h"

namespace slipway::experiment {

void EventLoop::Start() {
  thread_ = std::thread([this] {
    while (const Task task = NextTask()) task();
  });
}

void EventLoop::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void EventLoop::Post(Task task) {
  {
    const std::lock_guard lock(mutex_);
    ready_.push_back(std::move(task));
  }
  changed_.notify_one();
}

EventLoop::Timer EventLoop::PostAt(absl::Time time, Task task) {
  const std::lock_guard lock(mutex_);
  changed_.notify_one();
  return timers_.emplace(Timer(time, ++timers_made_), std::move(task)).first->first;
}

void EventLoop::Cancel(const Timer& timer) {
  const std::lock_guard lock(mutex_);
  timers_.erase(timer);
}

EventLoop::Task EventLoop::NextTask() {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    const absl::Time due = timers_.empty() ? absl::InfiniteFuture() : timers_.begin()->first.first;
    if (due <= absl::Now()) return std::move(timers_.extract(timers_.begin()).mapped());
    if (!ready_.empty()) {
      Task task = std::move(ready_.front());
      ready_.pop_front();
      return task;
    }
    changed_.wait_until(lock, absl::ToChronoTime(due));
  }
  return nullptr;
}

}  // namespace slipway::experiment
