#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "common/event/event_loop.h"
#include "services/experiment/election/leader_elector.h"
#include "services/experiment/scheduler/policy/namespace_limits.h"
#include "services/experiment/store/records.h"

namespace slipway::experiment {

// The check that a new record must pass, or null where `limits` has none.
RecordStore::Admit AdmitUnder(const Limits& limits);

// Lets the namespace's oldest queued experiment start, and waits for the commit. NOT_FOUND if none
// is queued, or no slot is free.
absl::StatusOr<RecordPtr> AdmitNext(RecordStore& store, const std::string& name_space,
                                    const Limits& limits);

// Gives each slot that comes free to the experiment that has waited longest. It acts only on the
// leader, and each decision is made in a transaction, so a change of leader can overfill nothing.
class QuotaAdmitter {
 public:
  // The store must be closed before this is destroyed.
  QuotaAdmitter(RecordStore& store, LeaderElector& elector, NamespaceLimits limits);

  void Start() { loop_.Start(); }
  void Stop();

 private:
  void Fill(const std::string& name_space);
  // Makes up for a crash, a failed commit or a raised limit.
  void FillAll();
  // Waiting records may name the limits of an earlier start.
  void UpdateWaits(const std::vector<RecordPtr>& active);

  RecordStore& store_;
  const NamespaceLimits limits_;
  std::atomic<bool> stopping_ = false;
  EventLoop loop_;
  // Null while another replica leads.
  OperationHandle next_fill_;
};

}  // namespace slipway::experiment
