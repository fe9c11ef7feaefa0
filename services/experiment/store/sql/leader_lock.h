#pragma once

#include <cstdint>
#include <functional>

namespace slipway::experiment {

// What a store knows of the other processes that share its database. Thread-safe.
class Replicas {
 public:
  virtual ~Replicas() = default;

  // Tries for the mandate once before it returns. `wake` is called whenever another may have
  // committed, and when the mandate changes.
  virtual void Start(std::function<void()> wake) = 0;
  // Gives up the mandate. `wake` is not called once it has returned.
  virtual void Stop() = 0;

  // Zero, unless it is this process's turn to lead; each turn has a new number. It can lag, as
  // after a pause, so only the epoch in the database says who leads.
  virtual uint64_t mandate() const = 0;
  // Ends the present turn, and lets the others go first.
  virtual void Resign() = 0;
};

}  // namespace slipway::experiment
