#include "common/spec/node_matching.h"

#include <algorithm>

#include "absl/strings/numbers.h"

namespace slipway {
namespace {

const std::string* LabelOf(const internal::v1::Node& node, const std::string& key) {
  const auto found = node.labels().find(key);
  return found == node.labels().end() ? nullptr : &found->second;
}

// `value` is null for a label that the node lacks.
bool Meets(const v1::SelectorRequirement& test, const std::string* value) {
  const std::string& how = test.operator_();
  const bool is_listed = value != nullptr && std::ranges::count(test.values(), *value) > 0;
  if (how == "In") return is_listed;
  if (how == "NotIn") return !is_listed;
  if (how == "Exists") return value != nullptr;
  if (how == "DoesNotExist") return value == nullptr;
  int64_t own = 0;
  int64_t bound = 0;
  return value != nullptr && test.values_size() == 1 && absl::SimpleAtoi(*value, &own) &&
         absl::SimpleAtoi(test.values(0), &bound) && (how == "Gt" ? own > bound : own < bound);
}

// An empty term matches no node. The only field is the node's name.
bool MeetsTerm(const v1::NodeSelectorTerm& term, const internal::v1::Node& node) {
  const auto by_label = [&](const auto& test) { return Meets(test, LabelOf(node, test.key())); };
  const auto by_name = [&](const auto& test) { return Meets(test, &node.name()); };
  return term.match_expressions_size() + term.match_fields_size() > 0 &&
         std::ranges::all_of(term.match_expressions(), by_label) &&
         std::ranges::all_of(term.match_fields(), by_name);
}

}  // namespace

bool Tolerates(const v1::Toleration& toleration, const v1::Toleration& taint) {
  return (toleration.effect().empty() || toleration.effect() == taint.effect()) &&
         (toleration.key().empty() || toleration.key() == taint.key()) &&
         (toleration.operator_() == "Exists" || toleration.value() == taint.value());
}

bool Selects(const v1::KubernetesOptions& placement, const internal::v1::Node& node) {
  for (const auto& [key, wanted] : placement.node_selector()) {
    const std::string* value = LabelOf(node, key);
    if (value == nullptr || *value != wanted) return false;
  }
  const auto& terms = placement.affinity()
                          .node_affinity()
                          .required_during_scheduling_ignored_during_execution()
                          .node_selector_terms();
  return terms.empty() ||
         std::ranges::any_of(terms, [&](const auto& term) { return MeetsTerm(term, node); });
}

}  // namespace slipway
