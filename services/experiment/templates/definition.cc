#include "services/experiment/templates/definition.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/spec/violations.h"
#include "services/experiment/templates/built_in.h"
#include "services/experiment/templates/placeholders.h"
#include "services/experiment/templates/role_parameters.h"
#include "services/experiment/templates/values.h"

namespace slipway::experiment {
namespace {

constexpr int kMaxParameters = 200;
constexpr size_t kMaxNameBytes = 128;
constexpr size_t kMaxRoles = 32;
const std::array<absl::string_view, 6> kTypes = {kString, kInteger, kNumber,
                                                 kChoice, kCommand, kPreset};

bool IsParameterName(const std::string& name) {
  return !name.empty() && name.size() <= kMaxNameBytes &&
         absl::StripAsciiWhitespace(name) == name &&
         name.find_first_of("{}=") == std::string::npos &&
         std::ranges::none_of(name, absl::ascii_iscntrl);
}

void CompleteParameter(v1::Parameter& parameter, const std::string& path, Violations& violations) {
  const auto refuse = [&](const char* field, absl::string_view why) {
    violations.Add(MakeViolation(absl::StrCat(path, ".", field), why));
  };
  if (!IsParameterName(parameter.name())) {
    refuse("name", absl::StrCat("is ", Quoted(parameter.name()), "; write 1 to ", kMaxNameBytes,
                                " bytes on one line with no braces or \"=\", such as epochs"));
  }
  if (parameter.title().empty()) parameter.set_title(parameter.name());
  if (parameter.type().empty()) parameter.set_type(parameter.choices().empty() ? kString : kChoice);
  const std::string& type = parameter.type();
  if (std::ranges::count(kTypes, type) == 0) {
    return refuse(
        "type", absl::StrCat("is ", Quoted(type), "; write one of: ", absl::StrJoin(kTypes, ", ")));
  }
  if ((parameter.has_min() || parameter.has_max()) && type != kInteger && type != kNumber) {
    refuse(parameter.has_min() ? "min" : "max",
           "is for the types integer and number; set the type");
  } else if (!std::isfinite(parameter.min()) || !std::isfinite(parameter.max()) ||
             (parameter.has_min() && parameter.has_max() && parameter.min() > parameter.max())) {
    refuse("min", "and max must be finite, with min no greater than max");
  }
  if (type == kPreset) parameter.clear_choices();
  if ((type == kChoice) == parameter.choices().empty()) {
    return refuse("choices", type == kChoice ? "is missing; list the values, such as [adam, sgd]"
                                             : "is for the type choice");
  }
  for (v1::Choice& choice : *parameter.mutable_choices()) {
    if (choice.title().empty()) choice.set_title(choice.value());
  }
  // Which presets there are depends on the target.
  if (type == kPreset) return;
  const absl::Status status = ReadValue(parameter, parameter.default_(), {}).status();
  if (!status.ok()) refuse("default", status.message());
}

void CheckPlaceholders(v1::Template& definition, const std::set<std::string>& of_roles,
                       Violations& violations) {
  const Placeholders placeholders(definition);
  std::set<std::string> used = of_roles;
  std::set<std::string> safe_credentials;
  for (const Blank& blank : placeholders.BlanksOf(*definition.mutable_spec())) {
    for (const Piece& piece : blank.pieces) {
      if (piece.parameter.empty()) continue;
      const v1::Parameter* parameter = placeholders.Find(piece.parameter);
      if (used.insert(piece.parameter).second && parameter == nullptr) {
        violations.Add(MakeViolation(
            "spec." + blank.leaf.path,
            absl::StrCat("has {{", piece.parameter, "}}, which is not among the parameters")));
      }
      if (blank.is_whole() && (parameter == nullptr || parameter->default_().empty())) {
        safe_credentials.insert(blank.leaf.path);
      }
    }
  }
  for (const Leaf& leaf : Leaves(*definition.mutable_spec())) {
    if (IsCredential(leaf.path) && !TextOf(*leaf.value).empty() &&
        !safe_credentials.contains(leaf.path)) {
      violations.Add(MakeViolation("spec." + leaf.path,
                                   "is a credential, and everyone can read a template; make it a "
                                   "parameter with no default"));
    }
  }
  for (int i = 0; i < definition.parameters_size(); ++i) {
    const std::string& name = definition.parameters(i).name();
    if (used.contains(name)) continue;
    violations.Add(MakeViolation(
        absl::StrCat("parameters[", i, "]"),
        absl::StrCat("is not used; write {{", name, "}} in the spec, or remove the parameter")));
  }
}

// Submarine's responses list these among the declared ones, so their defaults may come back stale:
// the spec decides.
void AddRoleParameters(v1::Template& definition) {
  auto& parameters = *definition.mutable_parameters();
  const std::string spec = ToJson(definition.spec());
  for (v1::Parameter& generated : RoleParameters(definition.spec())) {
    if (absl::StrContains(spec, absl::StrCat("{{", generated.name(), "}}"))) continue;
    const auto declared = std::ranges::find(parameters, generated.name(), &v1::Parameter::name);
    if (declared != parameters.end()) {
      generated.set_help(declared->help());
      generated.set_required(declared->required());
      generated.set_advanced(!declared->required());
      parameters.erase(declared);
    }
    parameters.Add(std::move(generated));
  }
}

// Makes counts numbers again, for clients that read them so. True if there is at most one replica.
bool SettleCounts(Tree& roles) {
  int replicas = 0;
  for (const std::string& role : SortedKeys(roles)) {
    if (!roles.fields().at(role).has_struct_value()) continue;
    Tree& task = MakeBranch(roles, role);
    const std::string text = TextAt(task, "replicas");
    int count = 1;
    if (absl::SimpleAtoi(text, &count)) {
      (*task.mutable_fields())["replicas"].set_number_value(count);
    } else {
      count = text.empty() ? 1 : 2;
    }
    replicas += std::clamp(count, 0, 2);
  }
  return replicas <= 1;
}

}  // namespace

absl::StatusOr<v1::Template> CompleteTemplate(v1::Template definition) {
  RemoveNulls(*definition.mutable_spec());
  const size_t roles = Branch(definition.spec(), "spec").fields().size();
  if (Branch(definition.spec(), "meta").fields().empty() || roles == 0 || roles > kMaxRoles) {
    return BadRequest(
        "spec", absl::StrCat("must be an experiment's spec: meta, and under spec 1 to ", kMaxRoles,
                             " roles"));
  }
  auto& parameters = *definition.mutable_parameters();
  parameters.erase(std::remove_if(parameters.begin(), parameters.end(),
                                  [](const v1::Parameter& one) { return one.generated(); }),
                   parameters.end());
  if (parameters.size() > kMaxParameters) {
    return BadRequest("parameters", absl::StrCat("has ", parameters.size(),
                                                 " entries; the limit is ", kMaxParameters));
  }

  Violations violations;
  std::set<std::string> names;
  for (int i = 0; i < parameters.size(); ++i) {
    const std::string path = absl::StrCat("parameters[", i, "]");
    CompleteParameter(parameters[i], path, violations);
    if (!names.insert(parameters[i].name()).second) {
      violations.Add(MakeViolation(path + ".name",
                                   Quoted(parameters[i].name()) + " is declared twice; keep one"));
    }
  }
  std::set<std::string> of_roles;
  for (const v1::Parameter& one : RoleParameters(definition.spec())) of_roles.insert(one.name());
  CheckPlaceholders(definition, of_roles, violations);

  const bool is_single = SettleCounts(MakeBranch(*definition.mutable_spec(), "spec"));
  if (definition.group().empty()) definition.set_group(is_single ? kSingleNode : kDistributed);
  if (definition.group() != kSingleNode && definition.group() != kDistributed) {
    violations.Add(
        MakeViolation("group", absl::StrCat("is ", Quoted(definition.group()), "; write ",
                                            kSingleNode, " or ", kDistributed)));
  }
  if (!violations.empty()) return BadRequest(violations);
  AddRoleParameters(definition);
  if (definition.title().empty()) definition.set_title(definition.name());
  definition.set_built_in(false);
  return definition;
}

}  // namespace slipway::experiment
