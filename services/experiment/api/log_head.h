#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace slipway::experiment {

// Lets readers of the event log wait for it to grow. Thread-safe.
class LogHead {
 public:
  void Advance(uint64_t sequence) {
    Change([&] { head_ = sequence; });
  }

  void Close() {
    Change([&] { closed_ = true; });
  }

  enum class Wait { kGrown, kTimedOut, kClosed };

  Wait WaitPast(uint64_t sequence, std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, timeout, [&] { return closed_ || head_ > sequence; })) {
      return Wait::kTimedOut;
    }
    return closed_ ? Wait::kClosed : Wait::kGrown;
  }

 private:
  void Change(const auto& change) {
    {
      const std::lock_guard lock(mutex_);
      change();
    }
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t head_ = 0;
  bool closed_ = false;
};

}  // namespace slipway::experiment
