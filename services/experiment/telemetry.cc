#include "services/experiment/telemetry.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include "absl/strings/ascii.h"
#include "common/base/log.h"
#include "common/base/proto_time.h"
#include "common/spec/names.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

class Telemetry {
 public:
  explicit Telemetry(prometheus::Registry& registry)
      : pending_seconds_(prometheus::BuildHistogram()
                             .Name("slipway_pending_seconds")
                             .Help("How long attempts waited until all their replicas had started.")
                             .Register(registry)
                             .Add({}, prometheus::Histogram::BucketBoundaries{
                                          0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 14400, 86400})) {
    auto& retries = prometheus::BuildCounter()
                        .Name("slipway_retries_total")
                        .Help("Attempts that ended with another to follow, by why they ended.")
                        .Register(registry);
    for (const v1::Reason reason : {v1::REASON_EXIT_CODE, v1::REASON_OOM_KILLED, v1::REASON_STALLED,
                                    v1::REASON_PREEMPTED, v1::REASON_UPDATED, v1::REASON_REQUEUED,
                                    v1::REASON_CODE_UNAVAILABLE, v1::REASON_TIME_LIMIT}) {
      retries_[reason] = &retries.Add({{"reason", ReasonWord(reason)}});
    }
  }

  void operator()(const RecordPtr& record, const Change& change) const {
    const v1::ExperimentStatus& status = record->experiment().status();
    for (const v1::Event& event : change.events) {
      if (event.type() == v1::EVENT_TYPE_UPDATED) continue;
      if (event.type() == v1::EVENT_TYPE_PHASE_CHANGED && event.phase() == v1::PHASE_RUNNING) {
        const v1::Attempt& attempt = LastAttempt(*record);
        pending_seconds_.Observe(absl::ToDoubleSeconds(FromProto(attempt.start_time()) -
                                                       FromProto(attempt.create_time())));
      }
      Log(event);
    }
    // The queue counts its own preemptions.
    if (change.retries && !record->has_preemptor()) retries_.at(status.reason())->Increment();
  }

 private:
  static void Log(const v1::Event& event) {
    log::Info(event.type() == v1::EVENT_TYPE_DELETED ? "experiment deleted" : "phase entered",
              {{"experiment", event.experiment_id()},
               {"namespace", event.namespace_()},
               {"phase", PhaseWord(event.phase())},
               {"attempt", event.attempt()},
               {"detail", event.message()}});
  }

  prometheus::Histogram& pending_seconds_;
  std::map<v1::Reason, prometheus::Counter*> retries_;
};

Store::Follower PhaseGauges(prometheus::Registry& registry) {
  auto& experiments = prometheus::BuildGauge()
                          .Name("slipway_experiments")
                          .Help("Stored experiments, by phase.")
                          .Register(registry);
  std::map<v1::Phase, prometheus::Gauge*> gauges;
  for (int number = v1::PHASE_PENDING; number <= v1::Phase_MAX; ++number) {
    const auto phase = static_cast<v1::Phase>(number);
    gauges[phase] = &experiments.Add({{"phase", absl::AsciiStrToLower(PhaseWord(phase))}});
  }
  return [gauges](const Totals& totals) {
    for (const auto& [phase, gauge] : gauges) {
      const auto count = totals.by_phase.find(phase);
      gauge->Set(count == totals.by_phase.end() ? 0 : static_cast<double>(count->second));
    }
  };
}

}  // namespace

void AddTelemetry(Store& store, prometheus::Registry& registry) {
  store.AddFollower(PhaseGauges(registry));
  store.AddListener(Telemetry(registry));
}

ElectionCallbacks AddLeaderGauge(prometheus::Registry& registry) {
  prometheus::Gauge& gauge = prometheus::BuildGauge()
                                 .Name("slipway_leader")
                                 .Help("1 while this replica of the experiment service leads.")
                                 .Register(registry)
                                 .Add({});
  return {.elected = [&gauge](const auto&...) { gauge.Set(1); },
          .deposed = [&gauge] { gauge.Set(0); }};
}

}  // namespace slipway::experiment
