#include "common/frameworks/group.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/status_macros.h"
#include "slipway/v1/spec.pb.h"

namespace slipway {
namespace {

// The command of a task or of `meta`; empty if it has none.
template <typename Message>
std::vector<std::string> Argv(const Message& message) {
  if (!message.cmd().empty()) return {"/bin/sh", "-c", message.cmd()};
  return {message.command().begin(), message.command().end()};
}

absl::StatusOr<Role> ResolveRole(const v1::ExperimentSpec& spec, const std::string& name,
                                 const v1::TaskSpec& task) {
  Role role{.name = name};
  ASSIGN_OR_RETURN(role.resources, Resources::Parse(task.resources()));
  if (task.has_replicas()) role.replicas = task.replicas();
  role.processes_per_replica = task.has_nproc_per_node()
                                   ? task.nproc_per_node()
                                   : std::max(1, static_cast<int>(role.resources.gpus()));
  role.image = task.image().empty() ? spec.environment().image() : task.image();
  role.argv = Argv(task);
  if (role.argv.empty()) role.argv = Argv(spec.meta());
  role.env_vars.insert(task.env_vars().begin(), task.env_vars().end());
  role.env_vars.insert(spec.meta().env_vars().begin(), spec.meta().env_vars().end());
  return role;
}

}  // namespace

absl::StatusOr<Group> Group::FromSpec(const v1::ExperimentSpec& spec) {
  Group group{.framework = FindFramework(spec.meta().framework())};
  if (group.framework == nullptr) {
    return absl::InvalidArgumentError("meta.framework: this submitter does not know it");
  }
  for (const auto& [name, task] : spec.spec()) {
    ASSIGN_OR_RETURN(Role role, ResolveRole(spec, name, task));
    if (const RoleRule* rule = group.framework->FindRole(name)) role.duty = rule->duty;
    if (role.replicas > 0) group.roles.push_back(std::move(role));
  }
  if (group.roles.empty()) return absl::InvalidArgumentError("spec: there are no replicas");

  // A framework's rules lie in one array in order of rank; Generic roles go by name.
  std::ranges::sort(group.roles, {}, [&group](const Role& role) {
    return std::pair(group.framework->FindRole(role.name), role.name);
  });
  const Duty deciding = group.roles.front().duty == Duty::kLeader ? Duty::kLeader : Duty::kWorker;
  for (Role& role : group.roles) role.decides_success = role.duty == deciding;
  return group;
}

std::string HostsVariable(const Role& role) {
  return "SLIPWAY_HOSTS_" + absl::StrReplaceAll(absl::AsciiStrToUpper(role.name), {{"-", "_"}});
}

std::vector<std::vector<Variable>> WireGroup(
    const Group& group, const std::string& experiment_id, int attempt,
    absl::FunctionRef<Address(const Role& role, int index)> address_of) {
  std::vector<Variable> shared = {
      {"JOB_ID", experiment_id},
      {"PYTHONUNBUFFERED", "1"},
      {"SLIPWAY_EXPERIMENT_ID", experiment_id},
      {"SLIPWAY_ATTEMPT", absl::StrCat(attempt)},
      {"SLIPWAY_INDEX", "", 0},
  };
  std::vector<Peers> all_peers;
  for (const Role& role : group.roles) {
    Peers peers{.role = role.name, .processes_per_replica = role.processes_per_replica};
    for (int index = 0; index < role.replicas; ++index) {
      peers.addresses.push_back(address_of(role, index));
    }
    shared.push_back({HostsVariable(role), JoinAddresses(peers)});
    all_peers.push_back(std::move(peers));
  }

  std::vector<std::vector<Variable>> by_role;
  for (const Peers& self : all_peers) {
    std::vector<Variable>& variables = by_role.emplace_back(shared);
    variables.push_back({"SLIPWAY_ROLE", absl::AsciiStrToLower(self.role)});
    for (Variable& variable : group.framework->wire(all_peers, self)) {
      variables.push_back(std::move(variable));
    }
  }
  return by_role;
}

}  // namespace slipway
