#include "services/experiment/templates/role_parameters.h"

#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace slipway::experiment {
namespace {

// Fields of a task that Submarine's Python client gives resources in.
constexpr const char* kResourceFields[] = {"cpu", "memory", "gpu"};

using Quantities = std::map<std::string, std::string>;

// Takes all the forms that the validator does, and leaves the checking to it.
Quantities QuantitiesOf(const Tree& task) {
  Quantities quantities;
  const auto add = [&quantities](absl::string_view name, absl::string_view quantity) {
    quantity = absl::StripAsciiWhitespace(quantity);
    if (quantity.empty()) return;
    quantities.emplace(absl::AsciiStrToLower(absl::StripAsciiWhitespace(name)), quantity);
  };
  const std::string text = TextAt(task, "resources");
  for (const absl::string_view item : absl::StrSplit(text, ',')) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    add(parts.first, parts.second);
  }
  for (const char* key : {"resources", "resourceMap"}) {
    if (!quantities.empty()) break;
    for (const auto& [name, value] : Branch(task, key).fields()) add(name, TextOf(value));
  }
  for (const char* name : kResourceFields) add(name, TextAt(task, name));
  return quantities;
}

v1::Parameter Generate(const std::string& role, const char* field, const char* title,
                       const std::string& value) {
  v1::Parameter parameter;
  parameter.set_name(absl::StrCat("spec.", role, ".", field));
  parameter.set_title(title);
  parameter.set_type("string");
  parameter.set_default_(value);
  parameter.set_section(role);
  parameter.set_advanced(true);
  parameter.set_generated(true);
  return parameter;
}

bool IsCount(const v1::Parameter& parameter) { return parameter.name().ends_with(".replicas"); }

}  // namespace

std::vector<v1::Parameter> RoleParameters(const Tree& spec) {
  std::vector<v1::Parameter> parameters;
  const Tree& roles = Branch(spec, "spec");
  for (const std::string& role : SortedKeys(roles)) {
    if (!roles.fields().at(role).has_struct_value()) continue;
    const Tree& task = Branch(roles, role);
    if (const std::string count = TextAt(task, "replicas"); !absl::StrContains(count, "{{")) {
      parameters.push_back(Generate(role, "replicas", "Replicas", count.empty() ? "1" : count));
      parameters.back().set_type("integer");
      parameters.back().set_min(0);
    }
    Quantities quantities = QuantitiesOf(task);
    const std::string all =
        TextAt(task, "resources") + absl::StrJoin(quantities, ",", absl::PairFormatter("="));
    if (absl::StrContains(all, "{{")) continue;
    parameters.push_back(Generate(role, "resourceMap.cpu", "CPU", quantities["cpu"]));
    parameters.push_back(Generate(role, "resourceMap.memory", "Memory", quantities["memory"]));
  }
  return parameters;
}

std::string FieldOfRoleParameter(const v1::Parameter& parameter) {
  return absl::StrCat("spec.", parameter.section(),
                      IsCount(parameter) ? ".replicas" : ".resources");
}

void ApplyRoleParameter(const v1::Parameter& parameter, const std::string& value, Tree& spec) {
  Tree& task = MakeBranch(MakeBranch(spec, "spec"), parameter.section());
  if (IsCount(parameter)) return SetText(task, "replicas", value);
  Quantities quantities = QuantitiesOf(task);
  const std::string name = parameter.name().substr(parameter.name().rfind('.') + 1);
  quantities[name] = value;
  if (value.empty()) quantities.erase(name);
  SetText(task, "resources", absl::StrJoin(quantities, ",", absl::PairFormatter("=")));
  task.mutable_fields()->erase("resourceMap");
  for (const char* field : kResourceFields) task.mutable_fields()->erase(field);
}

}  // namespace slipway::experiment
