#include "services/submitter/events/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<std::unique_ptr<EventLoop>> EventLoop::Create() {
  std::unique_ptr<EventLoop> loop(new EventLoop);
  loop->epoll_ = FileDescriptor(epoll_create1(EPOLL_CLOEXEC));
  loop->doorbell_ = FileDescriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!loop->epoll_.valid() || !loop->doorbell_.valid()) return FileError("make", "an event loop");
  RETURN_IF_ERROR(loop->Watch(loop->doorbell_.get(), [self = loop.get()] { self->RunPosted(); }));
  loop->thread_ = std::thread(&EventLoop::Run, loop.get());
  return loop;
}

void EventLoop::Join() {
  if (!thread_.joinable()) return;
  Post([this] { running_ = false; });
  thread_.join();
}

void EventLoop::Post(Task task) {
  const std::lock_guard lock(mutex_);
  if (posted_.empty()) eventfd_write(doorbell_.get(), 1);
  posted_.push_back(std::move(task));
}

EventLoop::Timer EventLoop::At(absl::Time time, Task task) {
  return timers_.emplace(Timer(time, ++timers_made_), std::move(task)).first->first;
}

absl::Status EventLoop::Watch(int descriptor, Task task) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = descriptor}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) != 0) {
    return FileError("watch", "a descriptor");
  }
  watched_[descriptor] = std::move(task);
  return absl::OkStatus();
}

void EventLoop::Unwatch(int descriptor) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
  watched_.erase(descriptor);
}

void EventLoop::Run() {
  while (running_) {
    RunTimers();
    // One event at a time: a task may close a descriptor that a batch would still name.
    epoll_event event{};
    if (epoll_wait(epoll_.get(), &event, 1, MillisToNextTimer()) != 1) continue;
    const Task task = watched_.at(event.data.fd);  // A copy, since it may unwatch itself.
    task();
  }
}

void EventLoop::RunPosted() {
  eventfd_t rings = 0;
  eventfd_read(doorbell_.get(), &rings);
  std::vector<Task> tasks;
  {
    const std::lock_guard lock(mutex_);
    tasks.swap(posted_);
  }
  for (const Task& task : tasks) task();
}

void EventLoop::RunTimers() {
  const absl::Time now = absl::Now();
  while (!timers_.empty() && timers_.begin()->first.first <= now) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

int EventLoop::MillisToNextTimer() const {
  if (timers_.empty()) return -1;
  const absl::Duration wait =
      std::clamp(timers_.begin()->first.first - absl::Now(), absl::ZeroDuration(), absl::Hours(1));
  return static_cast<int>(absl::ToInt64Milliseconds(absl::Ceil(wait, absl::Milliseconds(1))));
}

}  // namespace slipway::submitter
