#pragma once

#include <functional>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/event/event_loop.h"
#include "services/experiment/store/store.h"

namespace slipway::experiment {

// How long a request id is remembered once its experiment is gone.
inline constexpr absl::Duration kRequestMemory = absl::Hours(7 * 24);

// Drops from the store what is past its retention, in batches so small that other writes hardly
// wait. Every step may be repeated, so any number of these may share a store.
class Pruner {
 public:
  struct Options {
    absl::Duration keep_events = absl::InfiniteDuration();
    // From their end.
    absl::Duration keep_experiments = absl::InfiniteDuration();
    // Called on the pruner's thread.
    std::function<void()> on_failure = [] {};
  };

  Pruner(Store& store, Options options) : store_(store), options_(std::move(options)) {}

  void Start();
  void Stop() { loop_.Stop(); }

  // One batch of what is due at `now`. Says whether more is.
  absl::StatusOr<bool> PruneOnce(absl::Time now);

 private:
  void Sweep();
  absl::StatusOr<bool> ExpireExperiments(absl::Time now);

  Store& store_;
  const Options options_;
  EventLoop loop_;
};

}  // namespace slipway::experiment
