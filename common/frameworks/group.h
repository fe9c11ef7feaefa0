#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/frameworks/framework.h"
#include "common/spec/resources.h"

namespace slipway {

namespace v1 {
class ExperimentSpec;
}

// One role of a spec, with everything that it inherits filled in.
struct Role {
  std::string name;
  Duty duty = Duty::kWorker;
  // The job succeeds when every replica of every deciding role has.
  bool decides_success = false;
  int replicas = 1;
  int processes_per_replica = 1;
  Resources resources;
  std::string image;
  // {"/bin/sh", "-c", cmd} for a `cmd`.
  std::vector<std::string> argv;
  // The spec's own variables.
  std::map<std::string, std::string> env_vars;
};

// The replicas of a spec as every backend sees them.
struct Group {
  // Takes a validated spec.
  static absl::StatusOr<Group> FromSpec(const v1::ExperimentSpec& spec);

  const Framework* framework = nullptr;
  // In order of rank.
  std::vector<Role> roles;
};

// The name of the variable that lists the addresses of a role's replicas.
std::string HostsVariable(const Role& role);

// For each role of `group`, in order: the variables that Slipway and the framework give its
// replicas. They win over the spec's own.
std::vector<std::vector<Variable>> WireGroup(
    const Group& group, const std::string& experiment_id, int attempt,
    absl::FunctionRef<Address(const Role& role, int index)> address_of);

}  // namespace slipway
