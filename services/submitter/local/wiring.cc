#include "services/submitter/local/wiring.h"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/stlemitter.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/spec/names.h"
#include "common/spec/quantity.h"

namespace slipway::submitter::local {
namespace {

constexpr const char* kHarmless[] = {"HOME", "LANG",   "LC_ALL", "LOGNAME",
                                     "PATH", "TMPDIR", "TZ",     "USER"};

int64_t MemoryLimit(const Role& role, const BackendSettings& settings) {
  return static_cast<int64_t>(static_cast<double>(role.resources.memory_bytes()) *
                              settings.memory_limit_factor);
}

Variables Inherited(const v1::LaunchContext& context) {
  Variables variables;
  for (const std::string& entry : context.environment()) {
    variables.insert(
        std::pair<std::string, std::string>(absl::StrSplit(entry, absl::MaxSplits('=', 1))));
  }
  if (variables.empty()) {
    for (const char* name : kHarmless) {
      if (const char* value = std::getenv(name)) variables[name] = value;
    }
  }
  variables.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  variables.erase("SLIPWAY_TOKEN");
  return variables;
}

// A framework may leave these unset for a lone replica, and then the caller's would miswire it.
void EraseGroupVariables(const Framework& framework, const Role& role, Variables& variables) {
  const Peers pair{.role = role.name, .addresses = {Address(), Address()}};
  for (const Variable& variable : framework.wire({&pair, 1}, pair)) variables.erase(variable.name);
}

}  // namespace

std::vector<WiredReplica> Wire(const Job& job, const Allocation& allocation,
                               const BackendSettings& settings, bool hide_other_gpus) {
  const std::vector<Role>& roles = job.group.roles;
  std::map<std::string, int> first_ranks;
  for (int rank = 0; const Role& role : roles) {
    first_ranks[role.name] = std::exchange(rank, rank + role.replicas);
  }
  const auto by_role = WireGroup(
      job.group, job.plan.experiment_id(), job.plan.attempt(), [&](const Role& role, int index) {
        return Address{"127.0.0.1", allocation.ports[first_ranks[role.name] + index]};
      });

  std::vector<WiredReplica> replicas;
  absl::Span<const std::string> undealt = allocation.gpu_ids;
  for (size_t place = 0; place < roles.size(); ++place) {
    const Role& role = roles[place];
    for (int index = 0; index < role.replicas; ++index) {
      Variables variables = role.env_vars;
      for (const Variable& variable : by_role[place]) {
        variables[variable.name] = variable.ValueAt(index);
      }
      const absl::Span<const std::string> gpus = undealt.subspan(0, role.resources.gpus());
      undealt.remove_prefix(gpus.size());
      if (hide_other_gpus || !gpus.empty()) {
        variables["CUDA_VISIBLE_DEVICES"] = absl::StrJoin(gpus, ",");
      }
      replicas.push_back(
          {job.group.framework, &role, index, std::move(variables), MemoryLimit(role, settings)});
    }
  }
  return replicas;
}

std::vector<std::string> EnvironmentFor(const WiredReplica& replica,
                                        const v1::LaunchContext& context,
                                        const std::string& working_directory) {
  Variables variables = replica.variables;
  variables["PWD"] = working_directory;
  Variables inherited = Inherited(context);
  EraseGroupVariables(*replica.framework, *replica.role, inherited);
  variables.merge(inherited);
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
}

std::string RenderProcesses(const Job& job, const BackendSettings& settings) {
  constexpr int64_t kMostGpus = 1024;
  const Amounts demand = DemandOf(job.group);
  Allocation allocation;
  for (int rank = 0; rank < demand[kReplicas]; ++rank) {
    allocation.ports.push_back(job.group.framework->default_port + rank);
  }
  for (int id = 0; id < std::min(demand[kGpus], kMostGpus); ++id) {
    allocation.gpu_ids.push_back(absl::StrCat(id));
  }
  YAML::Emitter yaml;
  for (const WiredReplica& replica : Wire(job, allocation, settings, /*hide_other_gpus=*/false)) {
    yaml << YAML::BeginDoc << YAML::BeginMap << "kind"
         << "Process";
    yaml << "name" << ReplicaName(replica.role->name, replica.index);
    // Quoted, or a reader would take "1" and "true" for a number and a truth value.
    yaml << "command" << YAML::BeginSeq;
    for (const std::string& argument : replica.role->argv) yaml << YAML::DoubleQuoted << argument;
    yaml << YAML::EndSeq << "env" << YAML::BeginMap;
    for (const auto& [name, value] : replica.variables) yaml << name << YAML::DoubleQuoted << value;
    yaml << YAML::EndMap;
    if (replica.memory_limit > 0) yaml << "memoryLimit" << FormatBytes(replica.memory_limit);
    yaml << YAML::EndMap;
  }
  return absl::StrCat(yaml.c_str(), "\n");
}

}  // namespace slipway::submitter::local
