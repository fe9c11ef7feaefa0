#pragma once

#include <atomic>
#include <string>

#include "common/event/event_loop.h"
#include "services/experiment/scheduler/policy/namespace_limits.h"
#include "services/experiment/store/records.h"

namespace slipway::experiment {

// The check that a new record must pass, or null where `limits` has none.
RecordStore::Admit AdmitUnder(const Limits& limits);

// Lets the namespace's oldest queued experiment start, and waits for the commit. NOT_FOUND if none
// is queued, or no slot is free.
absl::StatusOr<RecordPtr> AdmitNext(RecordStore& store, const std::string& name_space,
                                    const Limits& limits);

// Gives each slot that comes free to the experiment that has waited longest. Each decision is made
// in a transaction, so every replica may run one of these.
class QuotaAdmitter {
 public:
  // It listens to `store`, which must be closed before this is destroyed.
  QuotaAdmitter(RecordStore& store, NamespaceLimits limits);

  void Start();
  void Stop();

 private:
  void Fill(const std::string& name_space);
  // Makes up for a crash, a failed commit or a raised limit.
  void FillAll();
  // Waiting records may name the limits of an earlier start.
  void UpdateWaits();

  RecordStore& store_;
  const NamespaceLimits limits_;
  std::atomic<bool> stopping_ = false;
  EventLoop loop_;
};

}  // namespace slipway::experiment
