#pragma once

#include <atomic>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/spec/names.h"
#include "services/experiment/store/events.h"

namespace slipway::experiment {

// Bounds what callers can pile up: writes that wait for the store, and unfinished experiments,
// each of which takes memory. Thread-safe.
class WriteGate {
  struct Leave {
    void operator()(WriteGate* gate) const { --gate->inside_; }
  };

 public:
  // Hold it until the write is done.
  using Pass = std::unique_ptr<WriteGate, Leave>;

  WriteGate(int capacity, int max_unfinished)
      : capacity_(capacity), max_unfinished_(max_unfinished) {}

  // For the store's totals.
  void Follow(const Totals& totals) {
    int64_t unfinished = 0;
    for (const auto& [phase, count] : totals.by_phase) unfinished += IsTerminal(phase) ? 0 : count;
    unfinished_ = unfinished;
  }

  // Creates that are already inside can still pass the limit.
  absl::Status RequireRoomFor(int64_t experiments) const {
    if (unfinished_ + experiments <= max_unfinished_) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat(
        "the server has ", unfinished_.load(), " unfinished experiments, and its limit is ",
        max_unfinished_, " (maxUnfinished); try again once some have ended"));
  }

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
  const int max_unfinished_;
  std::atomic<int> inside_ = 0;
  std::atomic<int64_t> unfinished_ = 0;
};

}  // namespace slipway::experiment
