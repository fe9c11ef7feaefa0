#pragma once

#include <string>

#include "common/event/event_loop.h"
#include "services/experiment/model/namespace_limits.h"
#include "services/experiment/store/store.h"

namespace slipway::experiment {

// Gives each place that comes free to the experiment that has awaited one longest. The store
// decides, in a transaction, so any number of these may share one.
class QuotaAdmitter {
 public:
  // Sets the store's limits, so it must come before the first write. The store must be closed
  // before this is destroyed.
  QuotaAdmitter(Store& store, NamespaceLimits limits);

  void Start();
  void Stop() { loop_.Stop(); }

 private:
  void Fill(const std::string& name_space);
  // Makes up for a crash, a failed commit or a raised limit.
  void FillAll();
  // The limits may not be those that the holds speak of.
  void RewordHolds();

  Store& store_;
  const NamespaceLimits limits_;
  EventLoop loop_;
};

}  // namespace slipway::experiment
