#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>

#include "common/base/mutex.h"

namespace slipway::experiment {

// Lets readers of the event log wait for it to grow. Thread-safe.
class LogHead {
 public:
  void Advance(uint64_t sequence) {
    const MutexLock lock(mutex_);
    head_ = sequence;
    changed_.notify_all();
  }

  void Close() {
    const MutexLock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  enum class Wait { kGrown, kTimedOut, kClosed };

  Wait WaitPast(uint64_t sequence, std::chrono::milliseconds timeout) {
    MutexLock lock(mutex_);
    if (!changed_.wait_for(lock, timeout, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
          return closed_ || head_ > sequence;
        })) {
      return Wait::kTimedOut;
    }
    return closed_ ? Wait::kClosed : Wait::kGrown;
  }

 private:
  Mutex mutex_;
  std::condition_variable changed_;
  uint64_t head_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace slipway::experiment
