#pragma once

#include <map>
#include <set>
#include <string>

#include "services/experiment/scheduler/queue_state.h"

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
class Registry;
template <typename Metric>
class Family;
}  // namespace prometheus

namespace slipway::experiment {

// The queues, for Prometheus. Tenants choose the names of namespaces and resources, so only so many
// of each get a label. Not thread-safe.
class QueueMetrics {
 public:
  explicit QueueMetrics(prometheus::Registry& registry);

  // Sets every gauge. With null, as on a replica that does not lead, it removes them all.
  void Show(const QueueState* state, absl::Time now);
  // The seconds that its jobs have waited. It lasts as long as the registry.
  prometheus::Histogram& QueueTimeOf(const Queue& queue);
  void CountAdmission(const Job& job, absl::Time now);
  void CountPreemption(const Job& victim);
  void CountDecision(absl::Duration took);

 private:
  using Gauges = prometheus::Family<prometheus::Gauge>;
  using Labels = std::map<std::string, std::string>;
  using Values = std::map<std::pair<Gauges*, Labels>, double>;

  Labels LabelsOf(const Queue& queue);
  void AddTarget(const std::string& name, const TargetState& target, absl::Time now,
                 Values& values);

  Gauges& capacity_;
  Gauges& held_;
  Gauges& waiting_;
  Gauges& guaranteed_;
  Gauges& waiting_jobs_;
  Gauges& first_wait_;
  prometheus::Family<prometheus::Histogram>& queue_time_;
  prometheus::Family<prometheus::Counter>& preemptions_;
  prometheus::Histogram& decision_time_;
  std::set<std::string> named_;
  Values shown_;
};

}  // namespace slipway::experiment
