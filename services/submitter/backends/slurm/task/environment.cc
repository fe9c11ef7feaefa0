#include "services/submitter/backends/slurm/task/environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace slipway::submitter::slurm {
namespace {

using VariableMap = std::map<std::string, std::string>;

// Lightning, JAX and others would wire themselves by the rest of Slurm's, and then against
// Slipway's. Lightning would also requeue the job.
constexpr absl::string_view kHarmlessOfSlurm[] = {
    "SLURMD_NODENAME", "SLURM_CLUSTER_NAME", "SLURM_CONF",          "SLURM_JOB_ACCOUNT",
    "SLURM_JOB_ID",    "SLURM_JOB_NODELIST", "SLURM_JOB_PARTITION", "SLURM_TMPDIR"};
constexpr absl::string_view kSlurmPrefixes[] = {"SLURM", "SRUN_", "PMI_", "PMIX_"};
// Of the batch script's shell and node.
constexpr absl::string_view kOfTheScript[] = {"ENVIRONMENT", "HOSTNAME", "OLDPWD", "SHLVL", "_"};

bool IsWithheld(const std::string& name) {
  const auto begins = [&name](absl::string_view prefix) { return absl::StartsWith(name, prefix); };
  return std::ranges::count(kOfTheScript, name) > 0 ||
         (std::ranges::any_of(kSlurmPrefixes, begins) &&
          std::ranges::count(kHarmlessOfSlurm, name) == 0);
}

VariableMap ToMap(const std::vector<std::string>& entries) {
  VariableMap variables;
  for (const std::string& entry : entries) {
    variables.insert(
        std::pair<std::string, std::string>(absl::StrSplit(entry, absl::MaxSplits('=', 1))));
  }
  return variables;
}

std::string FillIn(const std::string& text, const std::string& mark,
                   const std::vector<Endpoint>& endpoints) {
  std::string filled;
  size_t done = 0;
  for (size_t at = 0; (at = text.find(mark, done)) != std::string::npos;) {
    const char* kind = text.c_str() + at + mark.size();
    char* end = nullptr;
    const Endpoint& endpoint = endpoints.at(std::strtoul(kind + 1, &end, 10));
    absl::StrAppend(&filled, text.substr(done, at - done),
                    *kind == 'h' ? endpoint.host : endpoint.port);
    done = end + 1 - text.c_str();
  }
  return filled + text.substr(done);
}

}  // namespace

std::vector<std::string> EnvironmentOnNode(const TaskOrder& order,
                                           const std::vector<Endpoint>& endpoints,
                                           const std::vector<std::string>& node) {
  static constexpr char kGpus[] = "CUDA_VISIBLE_DEVICES";
  VariableMap variables = ToMap(order.instructions.environment);
  for (auto& [name, value] : variables) value = FillIn(value, order.placeholder_mark, endpoints);
  // Where a site does not fence devices, it would otherwise see those of other jobs.
  if (!order.has_gpus) variables[kGpus] = "";

  VariableMap given = ToMap(node);
  std::erase_if(given, [&order](const auto& variable) {
    // In a container, PATH and its like are the image's.
    const bool is_servers = !order.is_contained && variable.first != "SLURM_CONF" &&
                            std::ranges::count(order.server_variables, variable.first) > 0;
    return is_servers || IsWithheld(variable.first);
  });
  variables.merge(given);

  VariableMap inherited = ToMap(order.inherited);
  std::erase_if(inherited, [](const auto& variable) {
    return variable.first == kGpus || variable.first == "HOSTNAME" ||
           absl::StartsWith(variable.first, "SLURM");
  });
  variables.merge(inherited);

  if (order.uses_apptainer) {
    VariableMap outside = ToMap(node);
    // Apptainer sets the first itself, and has an option for the second.
    variables.erase("HOME");
    variables.erase("PWD");
    for (const auto& [name, value] : variables) outside["APPTAINERENV_" + name] = value;
    variables = std::move(outside);
  }
  return ToEntries(variables);
}

std::vector<std::string> ToEntries(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
}

std::vector<std::string> OwnEnvironment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

}  // namespace slipway::submitter::slurm
