#include "services/submitter/backends/kubernetes/node_facts.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "common/spec/amounts.h"
#include "common/spec/node_matching.h"
#include "common/spec/resources.h"
#include "services/submitter/backends/kubernetes/pod_resources.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

void AddMillis(const std::string& name, double millis, Amounts& amounts) {
  if (millis <= 0) return;
  amounts.Add(name == "pods" ? kReplicaCount : name,
              name == kCpu ? millis : std::ceil(millis / 1000));
}

// Reads a taint too.
v1::Toleration ReadToleration(const Json& entry) {
  v1::Toleration toleration;
  toleration.set_key(Text(entry, {"key"}));
  toleration.set_operator_(Text(entry, {"operator"}));
  toleration.set_value(Text(entry, {"value"}));
  toleration.set_effect(Text(entry, {"effect"}));
  return toleration;
}

v1::KubernetesOptions PlacementIn(const Json& patch) {
  v1::KubernetesOptions placement;
  for (const auto& wanted : Field(patch, {"spec", "nodeSelector"}).items()) {
    if (wanted.value().is_null()) continue;
    (*placement.mutable_node_selector())[wanted.key()] = Text(wanted.value(), {});
  }
  if (const Json& nodes = Field(patch, {"spec", "affinity", "nodeAffinity"}); !nodes.is_null()) {
    google::protobuf::util::JsonStringToMessage(
        Serialize(nodes), placement.mutable_affinity()->mutable_node_affinity());
  }
  return placement;
}

}  // namespace

std::optional<internal::v1::Node> ReadNode(const Json& node, const Json& patch) {
  const Json& labels = Field(node, {"metadata", "labels"});
  internal::v1::Node facts;
  facts.set_name(Text(node, {"metadata", "name"}));
  for (const auto& label : labels.items()) {
    (*facts.mutable_labels())[label.key()] = Text(label.value(), {});
  }
  if (!Selects(PlacementIn(patch), facts)) return std::nullopt;
  const Json& tolerations = Field(patch, {"spec", "tolerations"});
  for (const Json& entry : Field(node, {"spec", "taints"})) {
    const v1::Toleration taint = ReadToleration(entry);
    const auto tolerates = [&taint](const Json& one) {
      return Tolerates(ReadToleration(one), taint);
    };
    if (taint.effect() != "PreferNoSchedule" &&
        std::none_of(tolerations.begin(), tolerations.end(), tolerates)) {
      *facts.add_taints() = taint;
    }
  }
  Amounts allocatable;
  for (const auto& entry : Field(node, {"status", "allocatable"}).items()) {
    AddMillis(entry.key(), MillisOf(entry.value()), allocatable);
  }
  facts.set_allocatable(allocatable.ToString());
  return facts;
}

internal::v1::Placement ReadPlacement(const Json& pod, const std::string& submitter_id) {
  const Json& labels = Field(pod, {"metadata", "labels"});
  internal::v1::Placement placement;
  if (int attempt = 0; Text(labels, {kSubmitterLabel}) == submitter_id &&
                       absl::SimpleAtoi(Text(labels, {kAttemptLabel}), &attempt)) {
    placement.set_experiment_id(Text(labels, {kExperimentLabel}));
    placement.set_attempt(attempt);
    placement.set_role(Text(labels, {kRoleLabel}));
  }
  placement.set_priority(static_cast<int>(Number(pod, {"spec", "priority"})));
  Amounts held;
  held.Add(kReplicaCount, 1);
  for (const auto& [name, millis] : MillisOfPod(Field(pod, {"spec"}), "requests")) {
    AddMillis(name, millis, held);
  }
  placement.set_resources(held.ToString());
  return placement;
}

}  // namespace slipway::submitter::kubernetes
