#include "services/submitter/backends/local/wiring.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/spec/names.h"
#include "common/spec/quantity.h"
#include "services/submitter/backends/local/fit.h"

namespace slipway::submitter::local {

std::vector<WiredReplica> Wire(const Job& job, const Allocation& allocation,
                               const BackendSettings& settings, bool hide_other_gpus) {
  std::vector<WiredReplica> replicas = WireReplicas(
      job, settings, InheritedVariables(job.plan.launch_context()), [&allocation](int rank) {
        return Address{"127.0.0.1", absl::StrCat(allocation.ports[rank])};
      });
  absl::Span<const std::string> undealt = allocation.gpu_ids;
  for (WiredReplica& replica : replicas) {
    const absl::Span<const std::string> gpus = undealt.subspan(0, replica.role->resources.gpus());
    undealt.remove_prefix(gpus.size());
    if (hide_other_gpus || !gpus.empty()) {
      replica.variables[kVisibleGpusVariable] = absl::StrJoin(gpus, ",");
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
