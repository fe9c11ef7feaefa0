#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/event/directory_watcher.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/local/allocation.h"
#include "services/submitter/backends/local/local_metrics.h"
#include "services/submitter/backends/local/replica_process.h"
#include "services/submitter/backends/local/resource_queue.h"
#include "services/submitter/backends/local/wiring.h"

namespace slipway::submitter::local {

// Takes attempts from the queue to their end, as backend.h describes. For the thread of its loop,
// which must be stopped before this is destroyed.
class Executor {
 public:
  Executor(EventLoop& loop, const BackendContext& context, const BackendSettings& settings,
           Machine machine);

  void Launch(std::shared_ptr<const Job> job, const History& history);
  void FinishResuming();
  void Stop(const AttemptKey& key);
  void Forget(const AttemptKey& key);
  void CollectOrphans(const std::string& installation_id,
                      const std::set<std::string>& experiment_ids);

  // Thread-safe.
  const Machine& machine() const { return machine_; }

 private:
  // An attempt that has been admitted, and is not gone.
  struct Run {
    // Null for an orphan, of which nobody is told.
    std::shared_ptr<const Job> job;
    Allocation allocation;
    std::vector<ReplicaProcess> replicas;
    DirectoryWatcher::Subscription subscription;
    std::optional<EventLoop::Timer> memo_timer;
  };

  std::string StateDirectory(const AttemptKey& key) const;
  void AdmitSoon();
  void Admit();
  bool Refuse(const Job& job);
  absl::Status Begin(const std::shared_ptr<const Job>& job);
  // Starts the replicas that have never started if `may_start`, and follows all.
  void Attend(std::shared_ptr<const Job> job, Allocation allocation, bool may_start);
  ReplicaProcess::Launch LaunchOf(const Run& run, const WiredReplica& replica, size_t rank) const;
  void Refresh(const AttemptKey& key);
  void End(const AttemptKey& key, Report report);

  EventLoop& loop_;
  const BackendContext context_;
  const BackendSettings settings_;
  const Machine machine_;
  LocalMetrics metrics_;
  ResourceQueue queue_;
  Allocator allocator_;
  DirectoryWatcher watcher_;
  std::map<AttemptKey, std::shared_ptr<const Job>> queued_;
  std::map<AttemptKey, Run> runs_;
  // Launched and not forgotten.
  std::set<AttemptKey> known_;
  // Nothing is admitted until all that already runs has been counted.
  bool resumed_ = false;
  bool admit_posted_ = false;
};

}  // namespace slipway::submitter::local
