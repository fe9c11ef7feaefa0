#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "common/event/directory_watcher.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/local/allocation.h"
#include "services/submitter/backends/local/holdings.h"
#include "services/submitter/backends/local/local_metrics.h"
#include "services/submitter/backends/local/replica_process.h"
#include "services/submitter/backends/local/wiring.h"
#include "services/submitter/base/blocking_worker.h"
#include "services/submitter/supervisor/probes.h"

namespace slipway::submitter::local {

// Takes attempts from their launch to their end, as backend.h describes. For the thread of its
// loop, which must be stopped before this is destroyed.
class Executor {
 public:
  Executor(EventLoop& loop, const BackendContext& context, const BackendSettings& settings,
           Machine machine);

  void Launch(std::shared_ptr<const Job> job, const History& history);
  void FinishResuming(const std::set<AttemptKey>& delayed);
  void Stop(const AttemptKey& key);
  void Forget(const AttemptKey& key);
  void CollectOrphans(const std::string& installation_id,
                      const std::set<std::string>& experiment_ids);

  // In order of rank. The supervisor of one that does not run is zero.
  std::vector<ProbedReplica> ReplicasOf(const AttemptKey& key) const;
  // Those that a replica was started with.
  absl::StatusOr<Instructions> InstructionsOf(const AttemptKey& key, size_t rank) const;

  // Thread-safe.
  const std::string& supervisor_program() const { return machine_.supervisor_program; }
  Findings Check(const Job& job);

 private:
  // An attempt that holds its share of the machine.
  struct Run {
    // Null for one that an earlier process left and nobody has asked for. Nobody is told of it.
    std::shared_ptr<const Job> job;
    Allocation allocation;
    // None until it is attended.
    std::vector<ReplicaProcess> replicas;
    DirectoryWatcher::Subscription subscription;
  };

  // An attempt that has not been given its share yet.
  struct Waiter {
    std::shared_ptr<const Job> job;
    // What it was last told that it waits for.
    std::string reason;
  };

  std::string StateDirectory(const AttemptKey& key) const;
  std::string JournalPath(const AttemptKey& key, size_t rank) const;
  bool HasJournals(const Allocation& allocation) const;
  void AdmitSoon();
  void Tell(Waiter& waiter, const std::string& reason);
  void Admit();
  bool Refuse(const Job& job);
  absl::Status Begin(const std::shared_ptr<const Job>& job);
  Run& Hold(std::shared_ptr<const Job> job, Allocation allocation);
  void Release(const AttemptKey& key);
  void AttendOnceStored(const AttemptKey& key);
  // Starts the replicas that have never started if `may_start`, and follows all.
  void Attend(Run& run, bool may_start);
  absl::StatusOr<std::vector<ReplicaProcess::Launch>> LaunchesOf(const Run& run) const;
  ReplicaProcess::Launch LaunchOf(const Run& run, const WiredReplica& replica, size_t rank) const;
  void Refresh(const AttemptKey& key);
  void End(const AttemptKey& key, Report report);

  EventLoop& loop_;
  const BackendContext context_;
  const BackendSettings settings_;
  const Machine machine_;
  // Empty if the stack hook could not be written.
  std::string hook_directory_;
  LocalMetrics metrics_;
  Holdings holdings_;
  Allocator allocator_;
  DirectoryWatcher watcher_;
  ForkClient forks_;
  // Oldest first, and where each is in that.
  std::list<Waiter> waiters_;
  std::map<AttemptKey, std::list<Waiter>::iterator> queued_;
  std::map<AttemptKey, Run> runs_;
  // Launched and not forgotten.
  std::set<AttemptKey> known_;
  // Nothing is admitted until all that already runs has been counted.
  bool resumed_ = false;
  bool admit_posted_ = false;
  OperationHandle disk_timer_;
  // A working directory may be on a mount that hangs.
  BlockingWorker directory_checker_;
  BlockingWorker scratch_remover_;
};

}  // namespace slipway::submitter::local
