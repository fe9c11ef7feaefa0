#include "services/submitter/supervisor/wiring.h"

#include <map>
#include <utility>

#include "common/shell/programs.h"
#include "services/submitter/backend/command/shell_call.h"

namespace slipway::submitter {

int64_t MemoryLimitOf(const Role& role, const BackendSettings& settings) {
  return static_cast<int64_t>(static_cast<double>(role.resources.memory_bytes()) *
                              settings.memory_limit_factor);
}

std::vector<WiredReplica> WireReplicas(const Job& job, const BackendSettings& settings,
                                       const Variables& inherited,
                                       absl::FunctionRef<Address(int rank)> address_of) {
  const std::vector<Role>& roles = job.group.roles;
  std::map<std::string, int> first_ranks;
  for (int rank = 0; const Role& role : roles) {
    first_ranks[role.name] = std::exchange(rank, rank + role.replicas);
  }
  auto by_role = WireGroup(
      job.group, job.plan.experiment_id(), job.plan.attempt(),
      [&](const Role& role, int index) { return address_of(first_ranks[role.name] + index); });

  std::vector<WiredReplica> replicas;
  for (size_t place = 0; place < roles.size(); ++place) {
    const Role& role = roles[place];
    DropOverriddenDefaults(
        role, [&inherited](const std::string& name) { return inherited.contains(name); },
        by_role[place]);
    for (int index = 0; index < role.replicas; ++index) {
      Variables variables = role.env_vars;
      for (const Variable& variable : by_role[place]) {
        variables[variable.name] = variable.ValueAt(index);
      }
      for (const auto& [name, value] : job.plan.secrets()) variables[name] = value;
      if (job.confinement) {
        // The server's own are out of its reach.
        for (const char* name : {"HOME", "TMPDIR"}) variables.try_emplace(name, "/tmp");
      }
      replicas.push_back({&role, index, std::move(variables), MemoryLimitOf(role, settings)});
    }
  }
  return replicas;
}

std::vector<std::string> CommandLineFor(const Job& job, const Role& role, const std::string& shell,
                                        const std::string& notes_path) {
  std::vector<std::string> arguments = ShellArguments(job.group, role, notes_path);
  if (arguments.empty()) return role.command;
  // Debian's bash would otherwise read ~/.bashrc if the caller came in by SSH.
  if (shell::BaseName(shell) == "bash") arguments.insert(arguments.begin(), "--norc");
  arguments.insert(arguments.begin(), shell);
  return arguments;
}

Meeting MeetingAt(const Group& group, const WiredReplica& replica, int port) {
  const std::optional<MeetingPoint> point = group.FindMeetingPoint();
  if (!point || point->role != replica.role || replica.index != 0) return {};
  return {port, point->ranks, point->has_peers, point->needs_launcher, point->resets_connections};
}

}  // namespace slipway::submitter
