#pragma once

#include <cstdint>
#include <functional>

namespace slipway::experiment {

// The lock that replicas of the service contend for, and word of each other's commits. Thread-safe.
class LeaderLock {
 public:
  virtual ~LeaderLock() = default;

  // Tries for the lock once before it returns. `wake` is called whenever another may have
  // committed, and when the lock changes.
  virtual void Start(std::function<void()> wake) = 0;
  // Gives up the lock. `wake` is not called once it has returned.
  virtual void Stop() = 0;

  // Zero unless this process holds the lock, and a new number each time that it wins it. It can
  // lag, as after a pause, so only the epoch in the database says who leads.
  virtual uint64_t tenure() const = 0;
  // Releases the lock, and lets the others go first.
  virtual void Resign() = 0;
};

}  // namespace slipway::experiment
