#include "tools/cli/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "tools/cli/command.h"

namespace slipway::cli {
namespace {

using Clock = std::chrono::steady_clock;

// A wrapper such as `timeout` passes one Ctrl-C on twice: to its child, and to its group.
constexpr auto kEcho = std::chrono::milliseconds(250);

sem_t wakeup;
std::atomic<Clock::time_point> first_raised;

void Handle(int /*signal*/) {
  const int saved_errno = errno;
  const Clock::time_point now = Clock::now();
  Clock::time_point first;
  if (first_raised.compare_exchange_strong(first, now)) {
    sem_post(&wakeup);
  } else if (now - first > kEcho) {
    _exit(static_cast<int>(ExitCode::kInterrupted));
  }
  errno = saved_errno;
}

}  // namespace

Interrupt::Interrupt() {
  sem_init(&wakeup, 0, 0);
  struct sigaction action {};
  action.sa_handler = Handle;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

Interrupt::~Interrupt() {
  sem_post(&wakeup);
  if (waiter_.joinable()) waiter_.join();
  std::signal(SIGINT, SIG_DFL);
}

bool Interrupt::raised() const { return first_raised.load() != Clock::time_point(); }

void Interrupt::OnRaised(std::function<void()> reaction) {
  waiter_ = std::thread([this, reaction = std::move(reaction)] {
    TEMP_FAILURE_RETRY(sem_wait(&wakeup));
    if (raised()) reaction();
  });
}

}  // namespace slipway::cli
