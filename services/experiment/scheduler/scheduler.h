#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/base/mutex.h"
#include "common/event/event_loop.h"
#include "services/experiment/election/leader_elector.h"
#include "services/experiment/scheduler/queue_metrics.h"
#include "services/experiment/scheduler/queue_state.h"
#include "services/experiment/store/store.h"
#include "services/experiment/targets/capacity_feed.h"

namespace slipway::experiment {

// Keeps the queues in memory, has the policy decide on them whenever anything changes, and writes
// its decisions to the store. Every replica decides, so that it can say why a job waits, and only
// the leader writes. The next decision waits until the last is stored, and so sees it.
class Scheduler {
 public:
  struct Options {
    NamespaceLimits limits;
    // A target that is back within this time is not reported as away.
    absl::Duration outage_grace = absl::Seconds(1);
  };

  // The store must be closed before this is destroyed.
  Scheduler(Store& store, LeaderElector& elector, const std::map<std::string, CapacityFeed*>& feeds,
            prometheus::Registry& metrics, Options options);

  void Start();
  void Stop();

  // The following are thread-safe.

  // Returns what `read` makes of the queues, which hold all that this replica has committed. With
  // `fresh`, so do their findings.
  template <typename Reader>
  auto Read(Reader read, bool fresh = false) {
    const MutexLock lock(mutex_);
    TakeInChanges();
    if (fresh) RefreshFindings();
    return read(std::as_const(state_));
  }
  // The same for a reader that looks at no job, and need not wait for the changes.
  template <typename Reader>
  auto ReadSettings(Reader read) {
    const MutexLock lock(mutex_);
    return read(std::as_const(state_));
  }
  // Has the new record stored as admitted, which saves a commit, if no other job waits for its
  // target and the policy would admit it. Keep the handle until the insert has ended: there is no
  // other decision meanwhile. Null if the record is to be queued as usual.
  [[nodiscard]] OperationHandle AdmitWithInsert(Insertion& insertion);
  // Whether any experiment is unfinished.
  bool busy() const { return busy_; }

 private:
  struct Connection {
    CapacityFeed* feed = nullptr;
    // When its capacity became unknown, and why.
    absl::Time lost_at = absl::InfiniteFuture();
    std::string error;
    // What this connection has been shown.
    std::optional<std::string> demand;
    // The number of the last decision that admitted a job to it.
    uint64_t last_served = 0;
  };

  void OnChanged(const RecordPtr& record);
  void OnCapacity(const std::string& name, internal::v1::WatchCapacityResponse change,
                  bool is_first);
  void OnDisconnect(const std::string& name, const absl::Status& status);
  void SetEpoch(uint64_t epoch);
  // Has the loop decide soon. Thread-safe.
  void Wake();
  void OnWoken();
  void ShowMetrics();

  void TakeInChanges() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Apply(const QueueEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RefreshFindings() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // These three return when they are next due.
  absl::Time NoteOutages(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Time DecideAll(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Time FireTimers(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CarryOut(const Decision& decision, absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void FindStaleReasons() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TellReasons() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Changes the job's record, unless that has another spec or attempt by then. It counts in
  // `under_way` until it is done.
  void Write(const Job& job, std::atomic<int>& under_way, std::function<Change(Record&)> change)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Store& store_;
  const absl::Duration outage_grace_;
  std::atomic<bool> busy_ = false;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> write_failed_ = false;
  std::atomic<int> decisions_under_way_ = 0;
  std::atomic<int> reasons_under_way_ = 0;

  // Apart, so that a commit need not wait for a decision. It is taken after `mutex_`.
  Mutex changes_mutex_;
  std::vector<RecordPtr> changes_ ABSL_GUARDED_BY(changes_mutex_);

  Mutex mutex_;
  QueueState state_ ABSL_GUARDED_BY(mutex_);
  QueueMetrics metrics_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Connection> connections_ ABSL_GUARDED_BY(mutex_);
  // Zero while another replica leads.
  uint64_t epoch_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t decisions_ ABSL_GUARDED_BY(mutex_) = 0;
  bool findings_are_stale_ ABSL_GUARDED_BY(mutex_) = true;
  // Queued jobs whose records may not say why they wait.
  std::deque<std::string> untold_ ABSL_GUARDED_BY(mutex_);
  // A queue or a target may have been closed or opened.
  bool closures_changed_ ABSL_GUARDED_BY(mutex_) = true;

  // Only the loop touches these.
  absl::Time rest_until_ = absl::InfinitePast();
  OperationHandle timer_;
  OperationHandle metrics_timer_;

  EventLoop loop_;
};

}  // namespace slipway::experiment
