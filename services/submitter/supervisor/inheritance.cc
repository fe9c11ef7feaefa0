#include "services/submitter/supervisor/inheritance.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "common/spec/process_settings.h"
#include "services/submitter/backend/code_fetch.h"

namespace slipway::submitter {
namespace {

constexpr const char* kHarmless[] = {"HOME", "LANG",   "LC_ALL", "LOGNAME",
                                     "PATH", "TMPDIR", "TZ",     "USER"};

// By these a library learns its place in a job: from Slipway, torchrun, Slurm, MPI or LSF. A caller
// that is itself part of such a job would miswire this one, whatever its framework.
constexpr absl::string_view kRankVariables[] = {"CROSS_RANK",
                                                "CROSS_SIZE",
                                                "GROUP_RANK",
                                                "GROUP_WORLD_SIZE",
                                                "JAX_COORDINATOR_ADDRESS",
                                                "JAX_NUM_PROCESSES",
                                                "JAX_PROCESS_ID",
                                                "LOCAL_RANK",
                                                "LOCAL_SIZE",
                                                "LOCAL_WORLD_SIZE",
                                                "LT_NUM_NODES",
                                                "MASTER_ADDR",
                                                "MASTER_PORT",
                                                "MPI_LOCALNRANKS",
                                                "MPI_LOCALRANKID",
                                                "NODE_RANK",
                                                "OMPI_MCA_orte_hnp_uri",
                                                "PET_MASTER_ADDR",
                                                "PET_MASTER_PORT",
                                                "PET_NNODES",
                                                "PET_NODE_RANK",
                                                "PET_NPROC_PER_NODE",
                                                "PL_TRAINER_DEVICES",
                                                "PL_TRAINER_NUM_NODES",
                                                "PMIX_RANK",
                                                "PMI_RANK",
                                                "PMI_SIZE",
                                                "RANK",
                                                "ROLE_RANK",
                                                "ROLE_WORLD_SIZE",
                                                "SLIPWAY_DATA_DIR",
                                                "SLIPWAY_JOB_DIR",
                                                "SLIPWAY_WORK_DIR",
                                                "SLURM_LOCALID",
                                                "SLURM_NODEID",
                                                "SLURM_NPROCS",
                                                "SLURM_NTASKS",
                                                "SLURM_NTASKS_PER_NODE",
                                                "SLURM_PROCID",
                                                "TF_CONFIG",
                                                "TORCHELASTIC_ERROR_FILE",
                                                "TORCHELASTIC_RESTART_COUNT",
                                                "TORCHELASTIC_RUN_ID",
                                                "TORCHELASTIC_USE_AGENT_STORE",
                                                "WORKER_ADDRS",
                                                "WORKER_PORT",
                                                "WORLD_SIZE"};
constexpr absl::string_view kRankPrefixes[] = {
    "DMLC_",     "JSM_NAMESPACE_", "MV2_COMM_WORLD_", "OMPI_COMM_WORLD_",
    "PET_RDZV_", "SLIPWAY_HOSTS_", "SLURM_STEP_"};

bool IsRankVariable(absl::string_view name) {
  return std::ranges::count(kRankVariables, name) > 0 ||
         std::ranges::any_of(kRankPrefixes,
                             [name](auto prefix) { return absl::StartsWith(name, prefix); });
}

Variables CallersVariables(const v1::LaunchContext& context) {
  Variables variables;
  for (const std::string& entry : context.environment()) {
    variables.insert(
        std::pair<std::string, std::string>(absl::StrSplit(entry, absl::MaxSplits('=', 1))));
  }
  return variables;
}

// Only root may take back what the shell that started the server gave up.
void WarnOfSettings(const v1::ProcessSettings& wanted, Violations& warnings) {
  if (geteuid() == 0) return;
  const v1::ProcessSettings own = OwnProcessSettings();
  const auto warn = [&warnings](const std::string& field, const absl::AlphaNum& value) {
    warnings.Add(MakeViolation(
        "launchContext.process." + field,
        absl::StrCat("the job gets ", value,
                     " in place of yours, since the server was started with that and cannot undo "
                     "it; run `slipway server stop`, and submit again")));
  };
  if (wanted.has_niceness() && wanted.niceness() < own.niceness()) warn("niceness", own.niceness());
  for (const auto& [name, limit] : own.limits()) {
    const auto asked = wanted.limits().find(name);
    if (asked != wanted.limits().end() && limit.has_hard() &&
        ToRlimit(asked->second).rlim_max > limit.hard()) {
      warn("limits." + name, absl::StrCat("a hard limit of ", limit.hard()));
    }
  }
}

}  // namespace

Variables InheritedVariables(const v1::LaunchContext& context) {
  Variables variables = CallersVariables(context);
  if (variables.empty()) {
    for (const char* name : kHarmless) {
      if (const char* value = std::getenv(name)) variables[name] = value;
    }
  }
  variables.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  variables.erase("SLIPWAY_TOKEN");
  std::erase_if(variables, [](const auto& variable) { return IsRankVariable(variable.first); });
  return variables;
}

ProcessSettings InheritedSettings(const v1::LaunchContext& context) {
  const v1::ProcessSettings& process = context.process();
  ProcessSettings settings{.cpus = {process.cpus().begin(), process.cpus().end()}};
  if (process.has_umask()) settings.umask = process.umask();
  if (process.has_niceness()) settings.niceness = process.niceness();
  for (const auto& [name, resource] : kResourceLimits) {
    const auto limit = process.limits().find(std::string(name));
    if (limit != process.limits().end())
      settings.limits.push_back({resource, ToRlimit(limit->second)});
  }
  return settings;
}

void WarnOfVariables(const Job& job, bool machine_has_gpus, Violations& warnings) {
  constexpr char kField[] = "launchContext.environment";
  std::vector<std::string> dropped;
  for (const auto& [name, value] : CallersVariables(job.plan.launch_context())) {
    if (IsRankVariable(name) || name == "JOB_ID" ||
        (name == kCodePathVariable && job.plan.spec().has_code()) ||
        (name == "PYTHONUNBUFFERED" && (value.empty() || value == "0"))) {
      dropped.push_back(Abridge(name, 64));
    } else if (name == kVisibleGpusVariable && machine_has_gpus) {
      warnings.Add(MakeViolation(
          kField, absl::StrCat("your ", name, "=", Abridge(value, 64), " is replaced by the GPUs ",
                               "that each replica is given; request them as ", kGpu)));
    }
  }
  if (dropped.empty()) return;
  warnings.Add(MakeViolation(
      kField, absl::StrCat("the job does not get your ", Abridge(absl::StrJoin(dropped, ", "), 400),
                           ": Slipway sets such variables itself; to keep one, export it in cmd")));
}

void WarnOfOverrides(const Job& job, bool machine_has_gpus, Violations& warnings) {
  WarnOfVariables(job, machine_has_gpus, warnings);
  if (job.plan.launch_context().has_process()) {
    WarnOfSettings(job.plan.launch_context().process(), warnings);
  }
}

}  // namespace slipway::submitter
