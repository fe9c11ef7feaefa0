#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/base/mutex.h"
#include "common/event/event_loop.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/core/attempt.h"
#include "services/submitter/core/core_metrics.h"
#include "services/submitter/core/ledger.h"
#include "services/submitter/core/monitor.h"
#include "services/submitter/core/observation_cache.h"
#include "services/submitter/logs/log_feeds.h"

namespace slipway::submitter {

// Carries out orders on one backend, and turns its reports into observations. Nothing is acted on
// or observed before the ledger has it, so the process may be killed at any moment.
//
// Except where it says otherwise, it is for the thread of `loop`. Both loops must be stopped before
// it is destroyed.
class Core : public ReportSink {
 public:
  // All of it outlives the core's work.
  struct Parts {
    EventLoop& loop;
    // Removes files, which may take long.
    EventLoop& cleanup_loop;
    Ledger& ledger;
    Backend& backend;
    const LogStore& logs;
    prometheus::Registry& metrics;
    // How long an Evaluator may go on after the rest of its job has succeeded, by default.
    absl::Duration finish_grace;
    // Called with an experiment's id when one of its attempts has been ordered, or has ended.
    std::function<void(const std::string&)> on_stage_changed;
    // Called with an experiment's id when its logs have been removed.
    std::function<void(const std::string&)> on_purged;
    Monitor::ReadCurves read_curves;
  };

  explicit Core(Parts parts);

  // Takes up what the ledger holds. Call it first, once the backend has started.
  absl::Status Resume();

  absl::StatusOr<internal::v1::ApplyOrdersResponse> Apply(
      const internal::v1::ApplyOrdersRequest& request);

  absl::StatusOr<std::unique_ptr<Source<internal::v1::ObserveAttemptsResponse>>> Observe(
      const internal::v1::Leader& leader, Wake wake);

  absl::Status CollectOrphans(const internal::v1::CollectOrphansRequest& request);

  absl::StatusOr<AttemptStage> StageOf(const AttemptKey& key);

  // Null unless it is open.
  Attempt* Find(const AttemptKey& key);

  // For once `loop` has stopped, and before the backend is destroyed.
  void StopMonitor() { monitor_.Stop(); }

  // Ends the streams of observations, now and later. Jobs go on.
  void Close();

  // Thread-safe.
  void Send(const AttemptKey& key, Report report) override;
  bool busy() const { return busy_; }

 private:
  struct Open {
    Attempt attempt;
    bool backend_told_to_stop = false;
    std::optional<EventLoop::Timer> timer;
    std::function<void()> on_stored;
  };

  absl::StatusOr<std::vector<Ledger::Effect>> Accept(
      const internal::v1::Leader& leader,
      const google::protobuf::RepeatedPtrField<internal::v1::Order>& orders = {});
  void Launch(Ledger::Entry entry, bool resumed);
  void Reject(const AttemptKey& key, const absl::Status& why);
  void Stop(const AttemptKey& key);
  void Purge(const std::string& experiment_id);
  void PurgeIfIdle(const std::string& experiment_id);

  void AbsorbReports();
  // Decides, stores and acts on the attempts in `touched_`.
  void Settle();
  // While an attempt has a deadline, the core wakes often enough to notice when it has been paused.
  void Pulse(absl::Time now);
  void NoticePause(absl::Time now);
  void Decide(const AttemptKey& key, Attempt& attempt, absl::Time now) const;
  void Proceed(const AttemptKey& key, Open& open);
  void Reconsider(const AttemptKey& key);
  void Conclude(const AttemptKey& key);

  const Parts parts_;
  CoreMetrics metrics_;
  Monitor monitor_;
  ObservationCache cache_;
  std::map<AttemptKey, Open> open_;
  std::set<AttemptKey> touched_;
  // The leader's own attempts that were open when it last began to observe.
  std::vector<AttemptKey> shown_to_leader_;
  // Purges that wait for an attempt to end.
  std::set<std::string> purges_;
  OperationHandle pulse_;
  absl::Time last_awake_;
  bool retry_scheduled_ = false;
  bool closed_ = false;
  std::atomic<bool> busy_ = false;

  Mutex mutex_;
  std::vector<std::pair<AttemptKey, Report>> reports_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway::submitter
