#pragma once

#include <map>

#include "services/submitter/core/observation_cache.h"

namespace prometheus {
class Counter;
class Gauge;
class Registry;
}  // namespace prometheus

namespace slipway::submitter {

class CoreMetrics {
 public:
  explicit CoreMetrics(prometheus::Registry& registry);

  void ShowAttempts(const ObservationCache& cache);
  void ShowRestored(bool restored);
  void CountLedgerFailure();

 private:
  std::map<internal::v1::AttemptState, prometheus::Gauge*> attempts_;
  prometheus::Gauge& restored_;
  prometheus::Counter& ledger_failures_;
};

}  // namespace slipway::submitter
