#include "services/submitter/backends/local/local_metrics.h"

#include <prometheus/gauge.h>
#include <prometheus/registry.h>

namespace slipway::submitter::local {
namespace {

constexpr const char* kLabels[] = {"memory_bytes", "cpu_millis", "gpus", "replicas"};

prometheus::Family<prometheus::Gauge>& Gauges(prometheus::Registry& registry, const char* name,
                                              const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

}  // namespace

LocalMetrics::LocalMetrics(prometheus::Registry& registry, const Machine& machine)
    : queued_(Gauges(registry, "slipway_local_queued_attempts",
                     "Admitted attempts that still wait for room")
                  .Add({})) {
  Gauges(registry, "slipway_local_memory_limits_degraded",
         "1 if memory limits are enforced by sampling, for want of cgroups")
      .Add({})
      .Set(machine.cgroup.ok() ? 0 : 1);
  auto& capacity = Gauges(registry, "slipway_local_capacity", "What jobs may request in all");
  auto& held = Gauges(registry, "slipway_local_held", "What running jobs have requested");
  for (int resource = 0; resource < kResourceCount; ++resource) {
    const prometheus::Labels labels = {{"resource", kLabels[resource]}};
    capacity.Add(labels).Set(static_cast<double>(machine.capacity[resource]));
    held_[resource] = &held.Add(labels);
  }
}

void LocalMetrics::Show(size_t waiting, const Quantities& held) {
  queued_.Set(static_cast<double>(waiting));
  for (int resource = 0; resource < kResourceCount; ++resource) {
    held_[resource]->Set(static_cast<double>(held[resource]));
  }
}

}  // namespace slipway::submitter::local
