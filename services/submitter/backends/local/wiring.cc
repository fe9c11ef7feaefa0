#include "services/submitter/backends/local/wiring.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/shell/programs.h"
#include "common/spec/names.h"
#include "common/spec/quantity.h"
#include "services/submitter/backend/command/shell_call.h"
#include "services/submitter/backends/local/fit.h"

namespace slipway::submitter::local {
namespace {

int64_t MemoryLimit(const Role& role, const BackendSettings& settings) {
  return static_cast<int64_t>(static_cast<double>(role.resources.memory_bytes()) *
                              settings.memory_limit_factor);
}

}  // namespace

std::vector<WiredReplica> Wire(const Job& job, const Allocation& allocation,
                               const BackendSettings& settings, bool hide_other_gpus) {
  const std::vector<Role>& roles = job.group.roles;
  std::map<std::string, int> first_ranks;
  for (int rank = 0; const Role& role : roles) {
    first_ranks[role.name] = std::exchange(rank, rank + role.replicas);
  }
  auto by_role = WireGroup(
      job.group, job.plan.experiment_id(), job.plan.attempt(), [&](const Role& role, int index) {
        return Address{"127.0.0.1", absl::StrCat(allocation.ports[first_ranks[role.name] + index])};
      });

  const Variables inherited = InheritedVariables(job.plan.launch_context());
  std::vector<WiredReplica> replicas;
  absl::Span<const std::string> undealt = allocation.gpu_ids;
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
      const absl::Span<const std::string> gpus = undealt.subspan(0, role.resources.gpus());
      undealt.remove_prefix(gpus.size());
      if (hide_other_gpus || !gpus.empty()) {
        variables[kVisibleGpusVariable] = absl::StrJoin(gpus, ",");
      }
      replicas.push_back({&role, index, std::move(variables), MemoryLimit(role, settings)});
    }
  }
  return replicas;
}

std::vector<std::string> EnvironmentFor(const WiredReplica& replica,
                                        const v1::LaunchContext& context,
                                        const std::string& working_directory) {
  Variables variables = replica.variables;
  variables["PWD"] = working_directory;
  variables.merge(InheritedVariables(context));
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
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

Preview PreviewProcesses(const Job& job) {
  if (Violations unfit = CheckCommands(job); !unfit.empty())
    return {{.violations = std::move(unfit)}};
  constexpr int64_t kMostGpus = 1024;
  const Quantities demand = DemandOf(job.group);
  Allocation allocation;
  for (int rank = 0; rank < demand[kReplicas]; ++rank) {
    allocation.ports.push_back(job.group.framework->default_port + rank);
  }
  for (int id = 0; id < std::min(demand[kGpus], kMostGpus); ++id) {
    allocation.gpu_ids.push_back(absl::StrCat(id));
  }
  Preview preview;
  for (const WiredReplica& replica : Wire(job, allocation, {}, /*hide_other_gpus=*/false)) {
    nlohmann::ordered_json process = {
        {"kind", "Process"},
        {"name", ReplicaName(replica.role->name, replica.index)},
        {"command", CommandLineFor(job, *replica.role, "bash", "NOTES_FILE")},
        {"env", replica.variables}};
    if (replica.memory_limit > 0) process["memoryLimit"] = FormatBytes(replica.memory_limit);
    preview.objects.push_back(process.dump());
  }
  return preview;
}

}  // namespace slipway::submitter::local
