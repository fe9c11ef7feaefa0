#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/wording.h"
#include "common/spec/frameworks/group.h"
#include "common/spec/names.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

// Many specs set it, and any value but these two means what Slipway's does.
constexpr char kUnbuffered[] = "PYTHONUNBUFFERED";
bool TurnsOff(const std::string& value) { return value.empty() || value == "0"; }

// All that Slipway sets in some job of this framework, and for which it takes no other value.
std::set<std::string> ReservedVariables(const Framework& framework, bool has_code) {
  Group group{.framework = &framework};
  for (const RoleRule& rule : framework.roles) group.roles.push_back({std::string(rule.name)});
  if (group.roles.empty()) group.roles.push_back({"Worker"});
  std::set<std::string> reserved = {"PWD", "SLIPWAY_DATA_DIR", "SLIPWAY_JOB_DIR",
                                    "SLIPWAY_WORK_DIR"};
  if (has_code) reserved.insert("CODE_PATH");
  for (const auto& variables :
       WireGroup(group, "", 1, [](const Role&, int) { return Address(); })) {
    for (const Variable& variable : variables) {
      if (!variable.is_default) reserved.insert(variable.name);
    }
  }
  return reserved;
}

bool IsShellCharacter(char character) { return absl::ascii_isalnum(character) || character == '_'; }

// Whether a shell would read the variable `name` in `value`.
bool RefersTo(absl::string_view value, absl::string_view name) {
  for (size_t at = value.find('$'); at != value.npos; at = value.find('$', at + 1)) {
    absl::string_view rest = value.substr(at + 1);
    absl::ConsumePrefix(&rest, "{");
    if (absl::ConsumePrefix(&rest, name) && (rest.empty() || !IsShellCharacter(rest.front()))) {
      return true;
    }
  }
  return false;
}

// No description quotes a value, which may be a secret.
class VariableRules {
 public:
  VariableRules(const Framework& framework, bool has_code, Report& report)
      : reserved_(ReservedVariables(framework, has_code)), report_(report) {}

  void CheckValues(const google::protobuf::Map<std::string, std::string>& variables,
                   const std::string& map_path) {
    if (!CheckCount(variables.size(), map_path)) return;
    for (const auto& [name, value] : variables) {
      const std::string path = Path(map_path, name);
      if (name != kUnbuffered || TurnsOff(value)) CheckVariableName(name, path);
      if (absl::StrContains(value, '\0')) {
        report_.Refuse(path, "holds a NUL character, which no variable can; remove it");
      }
      if (const size_t bytes = name.size() + 1 + value.size(); bytes > kMaxArgumentBytes) {
        report_.Refuse(path, OverLimit(bytes, "bytes with its name", kMaxArgumentBytes));
      } else if (RefersTo(value, name)) {
        report_.Warn(path,
                     "refers to itself, but values are not expanded; to add to a variable, export "
                     "it in cmd");
      }
    }
  }

  void CheckSecrets(const v1::KubernetesOptions& options, const std::string& map_path) {
    if (!CheckCount(options.secret_env_vars().size(), map_path)) return;
    for (const auto& [name, secret] : options.secret_env_vars()) {
      const std::string path = Path(map_path, name);
      CheckVariableName(name, path);
      CheckName(NameKind::kDnsSubdomain, secret.name(), Path(path, "name"), report_);
      CheckName(NameKind::kSecretKey, secret.key(), Path(path, "key"), report_);
    }
  }

  void CheckOverlap(const google::protobuf::Map<std::string, std::string>& variables,
                    const std::string& variables_path, const v1::KubernetesOptions& options,
                    const std::string& secrets_path) {
    if (variables.size() > kMaxVariables) return;
    for (const auto& [name, value] : variables) {
      if (options.secret_env_vars().contains(name)) {
        report_.Refuse(Path(variables_path, name),
                       absl::StrCat("is also in ", secrets_path, "; keep one"));
      }
    }
  }

  void CheckOwnSecrets(const v1::ExperimentSpec& spec) {
    if (!CheckCount(spec.meta().secrets().size(), "meta.secrets")) return;
    for (const auto& entry : spec.meta().secrets()) {
      const std::string& name = entry.first;
      const std::string path = Path("meta.secrets", name);
      CheckVariableName(name, path);
      if (!IsResourceName(entry.second)) {
        report_.Refuse(path, absl::StrCat("must be the name of a secret, and not its value: ",
                                          kResourceNameRule));
      }
      if (spec.sweep().parameters().contains(name)) {
        report_.Refuse(path, "is also a parameter of the sweep; keep one");
      }
      const auto sets = [&name](const auto& variables, const v1::KubernetesOptions& options) {
        return variables.contains(name) || options.secret_env_vars().contains(name);
      };
      bool is_set = sets(spec.meta().env_vars(), spec.kubernetes());
      for (const auto& [role, task] : spec.spec())
        is_set |= sets(task.env_vars(), task.kubernetes());
      if (is_set) report_.Refuse(path, "is also in envVars or secretEnvVars; keep one");
    }
  }

  void CheckSweptNames(const v1::ExperimentSpec& spec) {
    if (spec.sweep().parameters().size() > kMaxSweepParameters) return;
    for (const auto& [name, parameter] : spec.sweep().parameters()) {
      const std::string path = Path("sweep.parameters", name);
      CheckVariableName(name, path);
      bool is_secret = spec.kubernetes().secret_env_vars().contains(name);
      for (const auto& [role, task] : spec.spec()) {
        is_secret |= task.kubernetes().secret_env_vars().contains(name);
      }
      if (is_secret) report_.Refuse(path, "is also in secretEnvVars; keep one");
    }
  }

 private:
  bool CheckCount(size_t count, const std::string& path) {
    if (count > kMaxVariables) report_.Refuse(path, OverLimit(count, "variables", kMaxVariables));
    return count <= kMaxVariables;
  }

  void CheckVariableName(const std::string& name, const std::string& path) {
    const auto is_allowed = [](char character) {
      return IsShellCharacter(character) || character == '-' || character == '.';
    };
    if (name.empty() || absl::ascii_isdigit(name[0]) || name[0] == '.' ||
        !std::ranges::all_of(name, is_allowed)) {
      report_.Refuse(
          path, "is not a variable's name; write letters, digits and \"_\", with no digit first");
    } else if (!std::ranges::all_of(name, IsShellCharacter)) {
      report_.Warn(path, "has a \"-\" or \".\" in its name, so a shell may not pass it on");
    } else if (reserved_.contains(name) || absl::StartsWith(name, "SLIPWAY_HOSTS_")) {
      report_.Refuse(path,
                     "is set by Slipway for each replica; remove it, or export it in cmd to have "
                     "your own");
    }
  }

  const std::set<std::string> reserved_;
  Report& report_;
};

}  // namespace

void CheckVariables(const v1::ExperimentSpec& spec, Report& report) {
  const Framework* framework = FindFramework(spec.meta().framework());
  VariableRules rules(framework != nullptr ? *framework : kGeneric, spec.has_code(), report);
  const std::string shared_values = "meta.envVars";
  const std::string shared_secrets = "kubernetes.secretEnvVars";
  rules.CheckOwnSecrets(spec);
  rules.CheckSweptNames(spec);
  rules.CheckValues(spec.meta().env_vars(), shared_values);
  rules.CheckSecrets(spec.kubernetes(), shared_secrets);
  rules.CheckOverlap(spec.meta().env_vars(), shared_values, spec.kubernetes(), shared_secrets);
  for (const auto& [role, task] : spec.spec()) {
    const std::string values = Path(Path("spec", role), "envVars");
    const std::string secrets = Path(Path("spec", role), shared_secrets);
    rules.CheckValues(task.env_vars(), values);
    rules.CheckSecrets(task.kubernetes(), secrets);
    rules.CheckOverlap(task.env_vars(), values, task.kubernetes(), secrets);
    rules.CheckOverlap(task.env_vars(), values, spec.kubernetes(), shared_secrets);
    rules.CheckOverlap(spec.meta().env_vars(), shared_values, task.kubernetes(), secrets);
  }
}

}  // namespace slipway::validator
