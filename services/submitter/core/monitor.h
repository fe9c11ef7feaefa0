#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "common/event/event_loop.h"
#include "services/submitter/base/blocking_worker.h"
#include "services/submitter/core/diagnosis.h"
#include "services/submitter/logs/curves.h"

namespace slipway::submitter {

// Looks into running attempts on threads of its own, and tells them what it finds: what their
// replicas use, whether their steps advance, and where they stood when they stalled. For the thread
// of the core's loop.
class Monitor {
 public:
  // Thread-safe, and may wait.
  using ReadCurves = std::function<absl::StatusOr<Curves>(const Job&)>;

  struct Parts {
    EventLoop& loop;
    Backend& backend;
    const LogStore& logs;
    ReadCurves read_curves;
    // Null for an attempt that has ended.
    std::function<Attempt*(const AttemptKey&)> find;
    // Has the core decide on an attempt again.
    std::function<void(const AttemptKey&)> reconsider;
  };

  explicit Monitor(Parts parts) : parts_(std::move(parts)) {}
  ~Monitor() { Stop(); }

  // Starts what is due for an open attempt, and has not been started.
  void Attend(const Attempt& attempt);
  void Forget(const AttemptKey& key) { watches_.erase(key); }

  // Ends its threads. For once the loop has stopped.
  void Stop();

 private:
  struct Watch {
    OperationHandle sampling;
    OperationHandle step_check;
    // The last step of each series, once they have been read.
    std::optional<std::map<std::string, double>> steps;
    // Set once the diagnosis has begun.
    OperationHandle diagnosis_limit;
  };

  struct Workers {
    BlockingWorker sampler;
    BlockingWorker step_reader;
    BlockingWorker diagnoser;
  };

  // Runs `work` on `worker`, and then `use` on the loop, unless the attempt has ended by then.
  template <typename Work, typename Use>
  void Run(BlockingWorker& worker, const AttemptKey& key, Work work, Use use);

  void SampleAfter(const AttemptKey& key, absl::Duration pause);
  void CheckSteps(const AttemptKey& key);
  void Diagnose(const Attempt& attempt, Watch& watch);

  const Parts parts_;
  std::map<AttemptKey, Watch> watches_;
  std::atomic<bool> stopped_ = false;
  std::optional<Workers> workers_{std::in_place};
};

}  // namespace slipway::submitter
