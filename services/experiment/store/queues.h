#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "services/experiment/store/records.h"

namespace slipway::experiment {

// Hears what the queues hold, on every replica. Its callbacks run on a thread of the store, and
// must not wait for it. A replica that does not lead misses the changes that have no event.
struct QueueFollower {
  // All jobs are to be forgotten. `loaded` then brings them again, in batches, before a term
  // begins.
  std::function<void()> reset;
  std::function<void(const std::vector<QueueEntry>&)> loaded;
  std::function<void(const RecordPtr&)> changed;
  // All settings, before any record that was changed after them.
  std::function<void(std::vector<QueueSettings>)> configured;
};

// The settings of queues, and the account of use. Thread-safe.
class QueueStore {
 public:
  virtual ~QueueStore() = default;

  // Only once, before LeaderElection::Contend.
  virtual void FollowQueues(QueueFollower follower) = 0;

  // Changes the settings of one queue, or with no namespace of a target, and waits for the commit.
  virtual absl::Status Configure(const std::string& target, const std::string& name_space,
                                 absl::FunctionRef<absl::Status(QueueSettings&)> change) = 0;

  // Hands over each attempt that held something between `start` and `end`, with the part of that
  // time for which it did. It stops at the first error of `take`.
  virtual absl::Status ScanUsage(
      absl::Time start, absl::Time end,
      absl::FunctionRef<absl::Status(const UsageEntry&, absl::Duration)> take) = 0;
};

}  // namespace slipway::experiment
