#pragma once

#include <functional>
#include <vector>

#include "services/experiment/store/records.h"

namespace slipway::experiment {

struct Leadership {
  // Higher than that of any earlier leader, even after a restore.
  uint64_t epoch = 0;
  uint64_t sequence = 0;
  // The store has ever been put back from a backup.
  bool restored = false;
};

// Callbacks by which a replica learns that it has gained or lost the lead, and of changes while it
// leads.
struct ElectionCallbacks {
  // `active` is as ListActive gives it.
  std::function<void(const Leadership&, std::vector<RecordPtr> active)> elected;
  // During a term: a record as it now is, whichever replica has changed it.
  std::function<void(const RecordPtr&)> changed;
  std::function<void()> deposed;
};

// Chooses the one replica of the service that gives orders. Thread-safe.
class LeaderElection {
 public:
  virtual ~LeaderElection() = default;

  // Enters this replica, once. If no other leads, it has been elected when this returns.
  virtual absl::Status Contend(ElectionCallbacks callbacks) = 0;
  // Leaves the lead to the others for good.
  virtual void Withdraw() = 0;
};

}  // namespace slipway::experiment
