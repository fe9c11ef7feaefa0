#include "common/spec/frameworks/group.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/status_macros.h"
#include "slipway/v1/spec.pb.h"

namespace slipway {
namespace {

constexpr char kOpenMpThreads[] = "OMP_NUM_THREADS";
constexpr const char* kOtherThreadPools[] = {"MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS",
                                             "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"};

// Takes a task or `meta`. False if it has no command.
template <typename Message>
bool TakeCommand(const Message& message, Role& role) {
  role.cmd = message.cmd();
  role.command.assign(message.command().begin(), message.command().end());
  return !role.cmd.empty() || !role.command.empty();
}

absl::StatusOr<Role> ResolveRole(const v1::ExperimentSpec& spec, const Framework& framework,
                                 const std::string& name, const v1::TaskSpec& task) {
  Role role{.name = name};
  if (const RoleRule* rule = framework.FindRole(name)) role.duty = rule->duty;
  if (role.duty == Duty::kAssistant) role.awaited = Awaited::kForGrace;
  if (role.duty == Duty::kServer || task.background()) role.awaited = Awaited::kNever;
  ASSIGN_OR_RETURN(role.resources, Resources::Parse(task.resources()));
  if (task.has_replicas()) role.replicas = task.replicas();
  if (&framework == &kPyTorch) {
    role.processes_per_replica = task.has_nproc_per_node()
                                     ? task.nproc_per_node()
                                     : std::max(1, static_cast<int>(role.resources.gpus()));
  }
  role.image = task.image().empty() ? spec.environment().image() : task.image();
  const bool has_own_command = TakeCommand(task, role);
  if (!has_own_command) TakeCommand(spec.meta(), role);
  const auto& args = has_own_command || !task.args().empty() ? task.args() : spec.meta().args();
  std::ranges::copy(args,
                    std::back_inserter(role.command.empty() ? role.entrypoint_args : role.command));
  role.env_vars.insert(task.env_vars().begin(), task.env_vars().end());
  role.env_vars.insert(spec.meta().env_vars().begin(), spec.meta().env_vars().end());
  return role;
}

// With a leader and parameter servers, TensorFlow's workers serve the leader and never exit.
void ReleaseServingWorkers(std::vector<Role>& roles) {
  if (roles.front().duty != Duty::kLeader || roles.front().awaited != Awaited::kAlways ||
      std::ranges::count(roles, Duty::kServer, &Role::duty) == 0) {
    return;
  }
  for (Role& role : roles) {
    if (role.duty == Duty::kWorker) role.awaited = Awaited::kNever;
  }
}

// Libraries size their pools by the machine's cores, of which a replica has only its request.
void AddThreadPools(const Role& role, std::vector<Variable>& variables) {
  if (role.resources.cpu_millis() == 0) return;
  const int64_t cores = (role.resources.cpu_millis() + 999) / 1000;
  const std::string threads =
      absl::StrCat(std::max<int64_t>(1, cores / role.processes_per_replica));
  variables.push_back({.name = kOpenMpThreads, .prefix = threads, .is_default = true});
  for (const char* name : kOtherThreadPools) {
    variables.push_back({.name = name, .prefix = threads, .is_default = true});
  }
}

}  // namespace

absl::StatusOr<Group> Group::FromSpec(const v1::ExperimentSpec& spec) {
  Group group{.framework = FindFramework(spec.meta().framework())};
  if (group.framework == nullptr) {
    return absl::InvalidArgumentError("meta.framework: this submitter does not know it");
  }
  for (const auto& [name, task] : spec.spec()) {
    ASSIGN_OR_RETURN(Role role, ResolveRole(spec, *group.framework, name, task));
    if (role.replicas > 0) group.roles.push_back(std::move(role));
  }
  if (group.roles.empty()) return absl::InvalidArgumentError("spec: there are no replicas");

  // A framework's rules lie in one array in order of rank; Generic roles go by name.
  std::ranges::sort(group.roles, {}, [&group](const Role& role) {
    return std::pair(group.framework->FindRole(role.name), role.name);
  });
  ReleaseServingWorkers(group.roles);
  return group;
}

int Group::CountReplicas() const {
  int count = 0;
  for (const Role& role : roles) count += role.replicas;
  return count;
}

int Group::CountProcesses() const {
  int count = 0;
  for (const Role& role : roles) count += role.replicas * role.processes_per_replica;
  return count;
}

int Group::RankOf(const std::string& role, int index) const {
  for (auto earlier = roles.begin(); earlier != roles.end() && earlier->name != role; ++earlier) {
    index += earlier->replicas;
  }
  return index;
}

std::optional<MeetingPoint> Group::FindMeetingPoint() const {
  int trainers = 0;
  for (const Role& role : roles) trainers += role.duty == Duty::kAssistant ? 0 : role.replicas;
  if (framework->rendezvous == Rendezvous::kAllRanks && CountProcesses() > 1) {
    return MeetingPoint{&roles.front(), CountProcesses(), trainers > 1,
                        CountProcesses() > CountReplicas(), framework->resets_connections};
  }
  if (framework->rendezvous != Rendezvous::kAnyUse || trainers < 2) return std::nullopt;
  // A leader of parameter servers only calls the others, and listens on no port.
  const auto server = std::ranges::find(roles, Duty::kServer, &Role::duty);
  return MeetingPoint{.role = server == roles.end() ? &roles.front() : &*server,
                      .has_peers = true,
                      .resets_connections = framework->resets_connections};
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
    Peers peers{.role = role.name,
                .processes_per_replica = role.processes_per_replica,
                .accelerators = role.resources.extended()};
    for (int index = 0; index < role.replicas; ++index) {
      peers.addresses.push_back(address_of(role, index));
    }
    shared.push_back({HostsVariable(role), JoinAddresses(peers)});
    all_peers.push_back(std::move(peers));
  }

  std::vector<std::vector<Variable>> by_role;
  for (const Peers& self : all_peers) {
    const Role& role = group.roles[by_role.size()];
    std::vector<Variable>& variables = by_role.emplace_back(shared);
    AddThreadPools(role, variables);
    variables.push_back({"SLIPWAY_ROLE", absl::AsciiStrToLower(self.role)});
    for (Variable& variable : group.framework->wire(all_peers, self)) {
      variables.push_back(std::move(variable));
    }
  }
  return by_role;
}

void DropOverriddenDefaults(const Role& role, absl::FunctionRef<bool(const std::string&)> is_set,
                            std::vector<Variable>& variables) {
  const auto has_value = [&](const std::string& name) {
    return role.env_vars.contains(name) || is_set(name);
  };
  // The other pools follow OpenMP's only while they have no setting of their own.
  const bool follow_openmp =
      has_value(kOpenMpThreads) || absl::StrContains(role.cmd, absl::StrCat(kOpenMpThreads, "="));
  std::erase_if(variables, [&](const Variable& variable) {
    if (!variable.is_default) return false;
    return has_value(variable.name) ||
           (follow_openmp && std::ranges::count(kOtherThreadPools, variable.name) > 0);
  });
}

}  // namespace slipway
