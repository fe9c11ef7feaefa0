#pragma once

#include <atomic>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace slipway::experiment {

// Bounds the writes that callers have waiting for the store. Thread-safe.
class WriteGate {
  struct Leave {
    void operator()(WriteGate* gate) const { --gate->inside_; }
  };

 public:
  // Hold it until the write is done.
  using Pass = std::unique_ptr<WriteGate, Leave>;

  explicit WriteGate(int capacity) : capacity_(capacity) {}

  // It never waits.
  absl::StatusOr<Pass> Enter() {
    Pass pass(this);
    if (++inside_ <= capacity_) return pass;
    return absl::ResourceExhaustedError(
        absl::StrCat("the store is overloaded: the queue of writes is at its limit of ", capacity_,
                     " (maxPendingWrites); nothing was changed, so try again"));
  }

 private:
  const int capacity_;
  std::atomic<int> inside_ = 0;
};

}  // namespace slipway::experiment
