#include "absl/strings/str_cat.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"

namespace slipway::validator {
namespace {

using Requirements = google::protobuf::RepeatedPtrField<v1::SelectorRequirement>;

constexpr char kRequired[] = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr char kPreferred[] = "preferredDuringSchedulingIgnoredDuringExecution";

void NormaliseRequirements(Requirements& all, const std::string& list_path, Report& report) {
  for (int i = 0; i < all.size(); ++i) {
    v1::SelectorRequirement& one = all[i];
    const std::string path = Path(list_path, i);
    CheckName(NameKind::kLabelKey, one.key(), Path(path, "key"), report);
    NormaliseChoice(*one.mutable_operator_(), {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
                    Path(path, "operator"), report);
    const bool takes_none = one.operator_() == "Exists" || one.operator_() == "DoesNotExist";
    if (one.operator_().empty()) {
      report.Refuse(Path(path, "operator"), "is missing; write In, NotIn, Exists or DoesNotExist");
    } else if (takes_none != one.values().empty()) {
      report.Refuse(Path(path, "values"),
                    absl::StrCat(takes_none ? "is given, but " : "is missing, and ",
                                 one.operator_(), takes_none ? " takes none" : " needs some"));
    }
  }
}

void CheckWeight(int weight, const std::string& path, Report& report) {
  if (weight < 1 || weight > 100) {
    report.Refuse(Path(path, "weight"), absl::StrCat("is ", weight, "; write 1 to 100"));
  }
}

void NormaliseTerm(v1::NodeSelectorTerm& term, const std::string& path, Report& report) {
  if (term.ByteSizeLong() == 0) report.Refuse(path, "matches no node; give it matchExpressions");
  NormaliseRequirements(*term.mutable_match_expressions(), Path(path, "matchExpressions"), report);
  NormaliseRequirements(*term.mutable_match_fields(), Path(path, "matchFields"), report);
}

void NormaliseTerm(v1::PodAffinityTerm& term, const std::string& path, Report& report) {
  CheckName(NameKind::kLabelKey, term.topology_key(), Path(path, "topologyKey"), report);
  if (!term.has_label_selector()) {
    report.Refuse(Path(path, "labelSelector"), "is missing, so no pod matches; write {} for all");
    return;
  }
  const auto check_key = [&](const std::string& key) {
    if (key.starts_with("training.kubeflow.org/") || key.starts_with("jobset.sigs.k8s.io/")) {
      report.Warn(
          Path(path, "labelSelector"),
          "names a controller's label, which a job's own pods may lack; to select those, write "
          "matchLabelKeys: [slipway.io/experiment]");
    }
  };
  for (const auto& [key, value] : term.label_selector().match_labels()) check_key(key);
  for (const v1::SelectorRequirement& test : term.label_selector().match_expressions())
    check_key(test.key());
  NormaliseRequirements(*term.mutable_label_selector()->mutable_match_expressions(),
                        Path(path, "labelSelector.matchExpressions"), report);
}

void NormaliseNodes(v1::NodeAffinity& nodes, const std::string& path, Report& report) {
  if (nodes.has_required_during_scheduling_ignored_during_execution()) {
    auto& terms = *nodes.mutable_required_during_scheduling_ignored_during_execution()
                       ->mutable_node_selector_terms();
    const std::string list_path = Path(Path(path, kRequired), "nodeSelectorTerms");
    if (terms.empty()) report.Refuse(list_path, "is missing, so no node matches; add a term");
    for (int i = 0; i < terms.size(); ++i) NormaliseTerm(terms[i], Path(list_path, i), report);
  }
  auto& preferred = *nodes.mutable_preferred_during_scheduling_ignored_during_execution();
  for (int i = 0; i < preferred.size(); ++i) {
    const std::string item = Path(Path(path, kPreferred), i);
    CheckWeight(preferred[i].weight(), item, report);
    NormaliseTerm(*preferred[i].mutable_preference(), Path(item, "preference"), report);
  }
}

void NormalisePods(v1::PodAffinity& pods, const std::string& path, Report& report) {
  auto& terms = *pods.mutable_required_during_scheduling_ignored_during_execution();
  for (int i = 0; i < terms.size(); ++i)
    NormaliseTerm(terms[i], Path(Path(path, kRequired), i), report);
  auto& preferred = *pods.mutable_preferred_during_scheduling_ignored_during_execution();
  for (int i = 0; i < preferred.size(); ++i) {
    const std::string item = Path(Path(path, kPreferred), i);
    CheckWeight(preferred[i].weight(), item, report);
    NormaliseTerm(*preferred[i].mutable_pod_affinity_term(), Path(item, "podAffinityTerm"), report);
  }
}

}  // namespace

void NormaliseAffinity(v1::Affinity& affinity, const std::string& path, Report& report) {
  if (affinity.has_node_affinity()) {
    NormaliseNodes(*affinity.mutable_node_affinity(), Path(path, "nodeAffinity"), report);
  }
  if (affinity.has_pod_affinity()) {
    NormalisePods(*affinity.mutable_pod_affinity(), Path(path, "podAffinity"), report);
  }
  if (affinity.has_pod_anti_affinity()) {
    NormalisePods(*affinity.mutable_pod_anti_affinity(), Path(path, "podAntiAffinity"), report);
  }
}

}  // namespace slipway::validator
