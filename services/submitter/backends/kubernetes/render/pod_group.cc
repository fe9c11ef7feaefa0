#include "services/submitter/backends/kubernetes/render/pod_group.h"

#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/spec/quantity.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr char kGroupRemedy[] = "install that scheduler, or correct --gang-scheduler";
constexpr Resource kVolcanoGroups = {"scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups",
                                     false, kGroupRemedy};
constexpr Resource kCoschedulingGroups = {"scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups",
                                          false, kGroupRemedy};

}  // namespace

absl::StatusOr<GangScheduler> GangScheduler::Named(const std::string& kind,
                                                   const std::string& name) {
  if (kind == "volcano") return GangScheduler{&kVolcanoGroups, name.empty() ? kind : name};
  if (kind == "coscheduling") {
    return GangScheduler{&kCoschedulingGroups, name.empty() ? "scheduler-plugins-scheduler" : name};
  }
  if (kind.empty() && name.empty()) return GangScheduler();
  return absl::InvalidArgumentError(
      absl::StrCat("--gang-scheduler: is \"", kind, "\"; write volcano or coscheduling"));
}

Json GangScheduler::GroupSpec(const Job& job) const {
  std::map<std::string, double> millis;
  for (const Role& role : job.group.roles) {
    for (const auto& [resource, quantity] : role.resources.quantities()) {
      millis[resource] +=
          static_cast<double>(ParseQuantityMillis(quantity).value_or(0)) * role.replicas;
    }
  }
  Json spec = {{"minMember", job.group.CountReplicas()}};
  for (const auto& [resource, amount] : millis)
    spec["minResources"][resource] = FormatMillis(resource, amount);
  const std::string& priority = job.plan.spec().kubernetes().priority_class_name();
  if (groups == &kVolcanoGroups && !priority.empty()) spec["priorityClassName"] = priority;
  return spec;
}

void GangScheduler::Enrol(const Job& job, Json& pod) const {
  if (groups == nullptr) return;
  pod["spec"]["schedulerName"] = name;
  if (!Groups(job)) return;
  if (groups == &kVolcanoGroups) {
    pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] = AttemptName(job.key());
  } else {
    pod["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"] = AttemptName(job.key());
  }
}

}  // namespace slipway::submitter::kubernetes
