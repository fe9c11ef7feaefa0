#include "services/submitter/supervisor/process_checks.h"

#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "services/submitter/supervisor/inheritance.h"

namespace slipway::submitter {

void CheckWorkingDirectory(const Job& job, BlockingWorker& worker, Violations& violations) {
  constexpr absl::Duration kPatience = absl::Milliseconds(500);
  const std::string& path = job.plan.launch_context().working_directory();
  if (path.empty()) return;
  const auto find_problem = [path]() -> std::string {
    if (!absl::StartsWith(path, "/")) return "is relative; write an absolute path";
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) return "";
    return absl::StrCat("is not a directory on the machine that runs the job",
                        error ? ": " + error.message() : "");
  };
  const std::string problem = worker.Call(kPatience, find_problem).value_or("");
  if (problem.empty()) return;
  violations.Add(MakeViolation("launchContext.workingDirectory",
                               absl::StrCat("\"", Abridge(path, 300), "\" ", problem)));
}

void RefuseKubernetesSecrets(const Job& job, absl::string_view backend, Violations& violations) {
  const Variables inherited = InheritedVariables(job.plan.launch_context());
  const auto refuse = [&](const v1::KubernetesOptions& options, const std::string& field) {
    std::set<std::string> names;
    for (const auto& [name, secret] : options.secret_env_vars()) names.insert(name);
    for (const std::string& name : names) {
      if (const auto own = inherited.find(name); own != inherited.end() && !own->second.empty())
        continue;
      violations.Add(
          MakeViolation(absl::StrCat(field, ".secretEnvVars.", name),
                        absl::StrCat("the ", backend,
                                     " backend has no Secrets; use a Kubernetes target, or for "
                                     "your own server export the variable before you submit")));
    }
  };
  const v1::ExperimentSpec& spec = job.plan.spec();
  refuse(spec.kubernetes(), "kubernetes");
  for (const Role& role : job.group.roles) {
    refuse(spec.spec().at(role.name).kubernetes(), absl::StrCat("spec.", role.name, ".kubernetes"));
  }
}

void RefuseVisibleGpus(const Job& job, Violations& violations) {
  const auto refuse_if_set = [&violations](const auto& variables, const std::string& field) {
    if (!variables.contains(kVisibleGpusVariable)) return;
    violations.Add(MakeViolation(
        absl::StrCat(field, ".envVars.", kVisibleGpusVariable),
        absl::StrCat("is set by Slipway to the GPUs that each replica is given; remove it, and "
                     "request them as ",
                     kGpu)));
  };
  refuse_if_set(job.plan.spec().meta().env_vars(), "meta");
  for (const Role& role : job.group.roles) {
    refuse_if_set(job.plan.spec().spec().at(role.name).env_vars(), "spec." + role.name);
  }
}

void WarnOfKubernetesOptions(const Job& job, absl::string_view backend, Violations& warnings) {
  const auto warn_if_set = [&](const v1::KubernetesOptions& options, const std::string& field) {
    if (options.ByteSizeLong() == 0) return;
    warnings.Add(MakeViolation(
        field, absl::StrCat("the ", backend, " backend does not use Kubernetes options")));
  };
  const v1::ExperimentSpec& spec = job.plan.spec();
  warn_if_set(spec.kubernetes(), "kubernetes");
  for (const Role& role : job.group.roles) {
    warn_if_set(spec.spec().at(role.name).kubernetes(),
                absl::StrCat("spec.", role.name, ".kubernetes"));
  }
}

}  // namespace slipway::submitter
