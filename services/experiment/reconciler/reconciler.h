#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/event/event_loop.h"
#include "services/experiment/election/leader_elector.h"
#include "services/experiment/lifecycle/retry_policy.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/store/store.h"
#include "services/experiment/targets/target.h"

namespace slipway::experiment {

// Drives stored intent to the submitters, and what they observe back into the store. It decides
// nothing: every decision is a function of the lifecycle, run inside a transaction. What it keeps
// in memory is rebuilt from the store and from each submitter's initial state.
//
// It acts only while its replica leads. The store and the submitters refuse it by its epoch once
// another does.
class Reconciler {
 public:
  struct Options {
    RetryLimits limits;
    // A submitter that is back within this time is not reported as away.
    absl::Duration outage_grace = absl::Seconds(1);
    const Clock* clock = &Clock::System();
    // As Vault::WholePlanOf.
    std::function<absl::StatusOr<internal::v1::AttemptPlan>(const Record&)> plan_of;
  };

  // The store must be closed before this is destroyed.
  Reconciler(Store& store, LeaderElector& elector, const std::map<std::string, Target*>& targets,
             Options options);

  void Start();
  void Stop();

  // Whether any experiment is unfinished, but for those that are only queued. Thread-safe.
  bool busy() const { return busy_; }

 private:
  struct Connection {
    Target* target = nullptr;
    // Its initial state has been taken in, and the stream holds.
    bool live = false;
    // While it is not live: why, and the timer that tells users.
    absl::Status error;
    std::optional<EventLoop::Timer> grace;
    // What they have been told.
    Outage outage;
  };

  struct Entry {
    RecordPtr record;
    // What the present connection has been told.
    DueOrder sent;
    std::optional<EventLoop::Timer> timer;
    // A timer's or an outage's write is under way.
    bool writing = false;
  };

  void OnElected(const Leadership& lead, const std::vector<RecordPtr>& active);
  void OnDeposed();
  void Connect(const std::string& name);
  void OnCommit(const RecordPtr& record);
  void OnInitialState(const std::string& name,
                      std::vector<internal::v1::AttemptObservation> observations);
  void OnObservation(const std::string& name, internal::v1::AttemptObservation observation);
  void LogIfUnknown(const std::string& name, const internal::v1::AttemptObservation& observation);
  void OnLost(const std::string& name, const std::string& id, int attempt);
  void OnDisconnect(const std::string& name, const absl::Status& status);
  void OnPurged(const std::string& name, const std::string& id);

  // Does what is due for one experiment, and sets its timer.
  void Advance(const std::string& id);
  void AdvanceAt(Entry& entry, absl::Time time);
  void SendDueOrder(Entry& entry, Target& target);
  // A plan that can never be made has a refusal. An error may pass.
  absl::StatusOr<internal::v1::AttemptPlan> PlanToSend(const Record& record) const;
  void Write(Entry& entry, Store::Mutation mutation);
  void OnWritten(const std::string& id, const absl::Status& status, bool removes);
  // A completion that runs `then` on the loop.
  Store::Done OnLoop(std::function<void(const absl::Status&)> then);
  // Runs `task` on the loop, unless the term of `epoch` is over by then. Thread-safe.
  void PostInTerm(uint64_t epoch, EventLoop::Task task);
  // Oldest first.
  std::vector<Entry*> EntriesOf(const std::string& name);
  // NONE unless the target is away.
  Outage OutageOf(const std::string& target) const;

  Store& store_;
  const Options options_;
  std::atomic<uint64_t> head_ = 0;
  std::atomic<bool> busy_ = false;

  // Only the loop touches what these hold. Between terms the epoch is zero.
  Leadership lead_;
  std::map<std::string, Connection> connections_;
  std::unordered_map<std::string, Entry> entries_;
  // By experiment and number.
  std::set<std::pair<std::string, int>> logged_unknown_;

  EventLoop loop_{*options_.clock};
};

}  // namespace slipway::experiment
