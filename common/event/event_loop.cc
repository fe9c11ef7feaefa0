#include "common/event/event_loop.h"

#include <poll.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <thread>

#include "boost/asio/executor_work_guard.hpp"
#include "boost/asio/io_context.hpp"
#include "boost/asio/posix/basic_stream_descriptor.hpp"
#include "boost/asio/post.hpp"
#include "boost/asio/steady_timer.hpp"
#include "common/base/log.h"

namespace slipway {
namespace {

namespace asio = boost::asio;
using Descriptor = asio::posix::basic_stream_descriptor<asio::io_context::executor_type>;
using boost::system::error_code;

// While a timer is set the clock is read at least this often, in case it has jumped.
constexpr absl::Duration kLongestSleep = absl::Minutes(1);

[[noreturn]] void AbortOnMisuse(const char* problem) {
  log::Error(problem);
  std::abort();
}

}  // namespace

// A descriptor that belongs to somebody else, and the task that it triggers.
class DescriptorWatch : public std::enable_shared_from_this<DescriptorWatch> {
 public:
  DescriptorWatch(asio::io_context& context, EventLoop::Task task)
      : descriptor_(context.get_executor()), task_(std::move(task)) {}
  ~DescriptorWatch() { End(); }

  absl::Status Begin(int descriptor, EventLoop::Interest interest) {
    error_code error;
    if (descriptor_.assign(descriptor, error), error) {
      return absl::ErrnoToStatus(error.value(), "cannot watch a descriptor");
    }
    if (interest.read) Await(Descriptor::wait_read, POLLIN);
    if (interest.write) Await(Descriptor::wait_write, POLLOUT);
    return absl::OkStatus();
  }

  void End() {
    if (descriptor_.is_open()) descriptor_.release();
  }

 private:
  void Await(Descriptor::wait_type type, short events) {
    descriptor_.async_wait(type, [weak = weak_from_this(), type, events](const error_code& error) {
      const auto self = weak.lock();
      if (error || self == nullptr || !self->descriptor_.is_open()) return;
      // Asio may wake a new watch with an event of one that has just ended.
      pollfd state{.fd = self->descriptor_.native_handle(), .events = events};
      if (poll(&state, 1, 0) == 1) self->task_();
      if (self->descriptor_.is_open()) self->Await(type, events);
    });
  }

  Descriptor descriptor_;
  const EventLoop::Task task_;
};

struct EventLoop::State {
  asio::io_context context;
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  // One alarm serves all timers.
  asio::steady_timer alarm{context};
  bool alarm_is_set = false;
  std::map<Timer, Task> deadlines;
  uint64_t deadlines_made = 0;
  // By Clock::Monotonic.
  std::multimap<absl::Duration, std::weak_ptr<Task>> delays;
  std::map<int, std::shared_ptr<DescriptorWatch>> watches;
  std::atomic<bool> running = false;
  std::thread thread;
};

EventLoop::EventLoop(const Clock& clock) : clock_(clock), state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() { Stop(); }

void EventLoop::Start() {
  state_->running = true;
  state_->thread = std::thread([this] { state_->context.run(); });
}

void EventLoop::Stop() {
  if (!state_->thread.joinable()) return;
  CheckOffThread();
  Post([this] { state_->context.stop(); });
  state_->thread.join();
  state_->running = false;
}

void EventLoop::Post(Task task) { asio::post(state_->context, std::move(task)); }

void EventLoop::CheckOnThread() const {
  if (state_->running && !state_->context.get_executor().running_in_this_thread()) {
    AbortOnMisuse("an event loop was used from another thread than its own");
  }
}

void EventLoop::CheckOffThread() const {
  if (state_->context.get_executor().running_in_this_thread()) {
    AbortOnMisuse("an event loop would wait for itself");
  }
}

EventLoop::Timer EventLoop::At(absl::Time time, Task task) {
  CheckOnThread();
  const Timer timer(time, ++state_->deadlines_made);
  state_->deadlines.emplace(timer, std::move(task));
  WakeForTimers();
  return timer;
}

void EventLoop::Cancel(const Timer& timer) {
  CheckOnThread();
  state_->deadlines.erase(timer);
}

OperationHandle EventLoop::After(absl::Duration delay, Task task) {
  CheckOnThread();
  auto handle = std::make_shared<Task>(std::move(task));
  state_->delays.emplace(clock_.Monotonic() + std::max(delay, absl::ZeroDuration()), handle);
  WakeForTimers();
  return handle;
}

void EventLoop::RunDueTimers() {
  CheckOnThread();
  auto& deadlines = state_->deadlines;
  for (const absl::Time now = Now(); !deadlines.empty() && deadlines.begin()->first.first <= now;) {
    deadlines.extract(deadlines.begin()).mapped()();
  }
  auto& delays = state_->delays;
  for (const auto now = clock_.Monotonic(); !delays.empty() && delays.begin()->first <= now;) {
    if (const auto task = delays.extract(delays.begin()).mapped().lock()) (*task)();
  }
  WakeForTimers();
}

void EventLoop::WakeForTimers() {
  State& state = *state_;
  if (state.deadlines.empty() && state.delays.empty()) return;
  absl::Duration wait = kLongestSleep;
  if (!state.deadlines.empty()) wait = std::min(wait, state.deadlines.begin()->first.first - Now());
  if (!state.delays.empty())
    wait = std::min(wait, state.delays.begin()->first - clock_.Monotonic());
  const auto due = std::chrono::steady_clock::now() +
                   absl::ToChronoNanoseconds(std::max(wait, absl::ZeroDuration()));
  // Setting the alarm is a system call, which a hair's breadth is not worth.
  if (state.alarm_is_set && state.alarm.expiry() <= due + std::chrono::microseconds(100)) return;
  state.alarm_is_set = true;
  state.alarm.expires_at(due);
  state.alarm.async_wait([this](const error_code& error) {
    if (error) return;
    state_->alarm_is_set = false;
    RunDueTimers();
  });
}

absl::Status EventLoop::Watch(int descriptor, Task task, Interest interest) {
  Unwatch(descriptor);
  auto watch = std::make_shared<DescriptorWatch>(state_->context, std::move(task));
  absl::Status status = watch->Begin(descriptor, interest);
  if (status.ok()) state_->watches[descriptor] = std::move(watch);
  return status;
}

void EventLoop::Unwatch(int descriptor) {
  CheckOnThread();
  if (const auto watch = state_->watches.extract(descriptor)) watch.mapped()->End();
}

boost::asio::io_context& EventLoop::context() { return state_->context; }

}  // namespace slipway
