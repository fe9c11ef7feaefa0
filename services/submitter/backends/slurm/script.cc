#include "services/submitter/backends/slurm/script.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "services/submitter/backends/slurm/checks.h"
#include "services/submitter/backends/slurm/task/run_directory.h"

namespace slipway::submitter::slurm {
namespace {

std::string ForShell(const std::string& word) {
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

// 22.05 and 23.02 do not pass all of these from sbatch to srun, so both get them.
std::string SizeOptions(const Component& component) {
  std::string words =
      absl::StrCat("--ntasks=", component.ranks.size(), " --cpus-per-task=", component.cpus);
  if (component.gpus > 0) absl::StrAppend(&words, " --gpus-per-task=", component.gpus);
  return words;
}

// Few options carry over from one component to the next, so each gets all.
std::string Directives(const Job& job, const Site& site, const ScriptTerms& terms,
                       const Component& component) {
  std::string lines = absl::StrCat("#SBATCH --job-name=", site.JobName(job.key()), "\n#SBATCH ",
                                   SizeOptions(component), "\n");
  const auto add = [&lines](const char* option, const absl::AlphaNum& value) {
    if (value.size() > 0) absl::StrAppend(&lines, "#SBATCH --", option, "=", value, "\n");
  };
  if (component.mebibytes_per_cpu > 0) {
    add("mem-per-cpu", absl::StrCat(component.mebibytes_per_cpu, "M"));
  }
  const v1::SlurmOptions placement = PlacementOf(job, site.options);
  add("partition", placement.partition());
  add("account", placement.account());
  add("qos", placement.qos());
  add("constraint", placement.constraint());
  add("exclude", absl::StrJoin(terms.excluded_nodes, ","));
  if (terms.minutes) add("time", *terms.minutes);
  add("signal", absl::StrCat(kWarningSignalName, "@", absl::ToInt64Seconds(site.WarningLead())));
  absl::StrAppend(&lines, "#SBATCH --no-requeue\n#SBATCH --chdir=\"", site.RunPath(job.key()),
                  "\"\n#SBATCH --output=", kOutputFile, " --open-mode=append\n");
  return lines;
}

std::string StepOf(const Site& site, const Component& component, size_t number) {
  // A step whose answer was lost in a restart of the controller must not keep out the next.
  const std::string size = SizeOptions(component) + " --overlap";
  if (component.image.empty()) return size + R"( "$task" run "$run")";
  return absl::StrCat(
      size, " --container-image=\"$(cat \"$run/", ImageNameFile(number),
      "\")\" --container-mounts=\"$(cat \"$run/", kMountsFile,
      "\")\" --container-env=", kContainerVariables, " ",
      absl::StrJoin(LoaderCommand(site.programs, kTaskProgram), " ",
                    [](std::string* out, const std::string& word) { *out += ForShell(word); }),
      R"( run "$run")");
}

}  // namespace

std::string BatchScript(const Job& job, const Site& site, const ScriptTerms& terms) {
  std::vector<std::string> directives;
  std::vector<std::string> steps;
  for (const Component& component : ComponentsOf(job, site)) {
    directives.push_back(Directives(job, site, terms, component));
    steps.push_back(StepOf(site, component, steps.size()));
  }
  return absl::StrCat(
      "#!/bin/sh\n", absl::StrJoin(directives, "#SBATCH hetjob\n"),
      "\ntask=", ForShell(absl::StrCat(site.programs, "/", kTaskProgram)),
      "\nrun=", ForShell(site.RunPath(job.key())),
      "\n\n# A duplicate of this job, or a run after a requeue, ends here.\n",
      "\"$task\" begin \"$run\" || exit\n",
      "# When Slurm ends the job, the replicas get what time there is.\ntrap : TERM\n",
      "# Each task reads its replica's command and variables from the run's directory.\n",
      "until srun --kill-on-bad-exit=1 --wait=0 --mpi=none --input=none \\\n  ",
      absl::StrJoin(steps, " : \\\n  "),
      "\ndo\n  \"$task\" again \"$run\" || break  # Only if the controller was away.\ndone",
      "\nexec \"$task\" finish \"$run\"\n");
}

Preview PreviewScript(const Job& job, const BackendSettings& settings, const Options& options) {
  // Apptainer leaves no mark on the script, and lets a role run its image's entrypoint.
  const Site site{.settings = settings,
                  .options = options,
                  .runtime = ContainerRuntime::kApptainer,
                  .directory = "/DATA_DIR/submitter/backend/slurm",
                  .programs = "/DATA_DIR/submitter/backend/slurm/programs/RELEASE"};
  Preview preview{.findings = CheckJob(job, site)};
  if (!preview.findings.violations.empty()) return preview;
  preview.script = BatchScript(
      job, site, {TimeLimitMinutes(job, site, absl::InfiniteDuration(), absl::UnixEpoch())});
  return preview;
}

}  // namespace slipway::submitter::slurm
