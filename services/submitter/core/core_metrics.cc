#include "services/submitter/core/core_metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

namespace slipway::submitter {

CoreMetrics::CoreMetrics(prometheus::Registry& registry)
    : restored_(prometheus::BuildGauge()
                    .Name("slipway_submitter_restore_detected")
                    .Help("1 once the store was seen to go back in time; orphans are then kept")
                    .Register(registry)
                    .Add({})),
      ledger_failures_(prometheus::BuildCounter()
                           .Name("slipway_submitter_ledger_failures_total")
                           .Help("Failed writes to the submitter's ledger")
                           .Register(registry)
                           .Add({})) {
  auto& attempts = prometheus::BuildGauge()
                       .Name("slipway_submitter_attempts")
                       .Help("Attempts held; an ended one is held until its end is recorded")
                       .Register(registry);
  attempts_ = {
      {internal::v1::ATTEMPT_STATE_WAITING, &attempts.Add({{"state", "waiting"}})},
      {internal::v1::ATTEMPT_STATE_RUNNING, &attempts.Add({{"state", "running"}})},
      {internal::v1::ATTEMPT_STATE_SUCCEEDED, &attempts.Add({{"state", "succeeded"}})},
      {internal::v1::ATTEMPT_STATE_FAILED, &attempts.Add({{"state", "failed"}})},
      {internal::v1::ATTEMPT_STATE_STOPPED, &attempts.Add({{"state", "stopped"}})},
  };
}

void CoreMetrics::ShowAttempts(const ObservationCache& cache) {
  for (const auto& [state, gauge] : attempts_) gauge->Set(cache.Count(state));
}

void CoreMetrics::ShowRestored(bool restored) { restored_.Set(restored ? 1 : 0); }

void CoreMetrics::CountLedgerFailure() { ledger_failures_.Increment(); }

}  // namespace slipway::submitter
