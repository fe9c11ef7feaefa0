#include "services/experiment/model/demand.h"

#include <algorithm>

#include "common/spec/pod_options.h"
#include "services/experiment/model/memory_growth.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

v1::KubernetesOptions PlacementOf(const v1::KubernetesOptions& options) {
  v1::KubernetesOptions placement;
  *placement.mutable_node_selector() = options.node_selector();
  *placement.mutable_tolerations() = options.tolerations();
  placement.set_priority_class_name(options.priority_class_name());
  const v1::NodeAffinity& nodes = options.affinity().node_affinity();
  if (nodes.has_required_during_scheduling_ignored_during_execution()) {
    *placement.mutable_affinity()
         ->mutable_node_affinity()
         ->mutable_required_during_scheduling_ignored_during_execution() =
        nodes.required_during_scheduling_ignored_during_execution();
  }
  return placement;
}

Demand DemandOfSpec(const v1::ExperimentSpec& spec) {
  Demand demand;
  for (const auto& [name, task] : spec.spec()) {
    Demand::Role& role = *demand.add_roles();
    role.set_name(name);
    role.set_replicas(task.has_replicas() ? task.replicas() : 1);
    role.set_resources(task.resources());
    if (spec.has_kubernetes() || task.has_kubernetes()) {
      *role.mutable_placement() = PlacementOf(PodOptionsOf(spec, task));
    }
  }
  std::sort(demand.mutable_roles()->pointer_begin(), demand.mutable_roles()->pointer_end(),
            [](const auto* one, const auto* other) { return one->name() < other->name(); });
  if (spec.meta().has_preemptible()) demand.set_preemptible(spec.meta().preemptible());
  demand.set_deadline_seconds(spec.run_policy().active_deadline_seconds());
  demand.set_names_outside_queue(!spec.kubernetes().queue_name().empty());
  return demand;
}

}  // namespace

Demand DemandOf(const Record& record) {
  if (record.has_outdated_demand() && HasOpenAttempt(record)) return record.outdated_demand();
  Demand demand = record.grown_memory().empty() ? DemandOfSpec(record.experiment().spec())
                                                : DemandOfSpec(SpecWithGrownMemory(record));
  demand.set_lacks_slot(record.lacks_slot());
  return demand;
}

Amounts RequestOf(const Demand::Role& role) {
  Amounts request;
  for (const auto& [name, amount] : Amounts::Of(role.resources())) {
    if (amount > 0) request.Add(name, amount);
  }
  request.Add(kReplicaCount, 1);
  return request;
}

Amounts TotalOf(const Demand& demand) {
  Amounts total;
  for (const Demand::Role& role : demand.roles()) total.Add(RequestOf(role), role.replicas());
  return total;
}

}  // namespace slipway::experiment
