#include "services/submitter/backends/slurm/checks.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/slurm_options.h"
#include "services/submitter/supervisor/inheritance.h"
#include "services/submitter/supervisor/process_checks.h"

namespace slipway::submitter::slurm {
namespace {

// In the order of kSlurmFields.
std::array<const Choice*, 4> ChoicesOf(const Options& options) {
  return {&options.partition, &options.account, &options.qos, &options.constraint};
}

void CheckChoice(const Job& job, const SlurmField& field, const Choice& choice,
                 Violations& violations) {
  const std::string& value = (job.plan.spec().slurm().*field.value)();
  const std::string path = absl::StrCat("slurm.", field.name);
  // The validator has done so too. These become lines of a script, so nothing rests on that.
  if (const std::string problem = field.ProblemWith(value); !problem.empty()) {
    violations.Add(MakeViolation(path, problem));
    return;
  }
  if (choice.allowed.empty() && !job.confinement) return;
  std::vector<absl::string_view> allowed = field.NamesIn(choice.fallback);
  allowed.insert(allowed.end(), choice.allowed.begin(), choice.allowed.end());
  for (const absl::string_view name : field.NamesIn(value)) {
    if (std::ranges::count(allowed, name) > 0) continue;
    violations.Add(MakeViolation(
        path, absl::StrCat(Quote(name), " is not allowed on this target; ",
                           allowed.empty() ? "leave it out, or have the admin allow it"
                                           : "write " + OneOf(allowed))));
  }
}

std::string ImageField(const Job& job, const Role& role) {
  return job.plan.spec().spec().at(role.name).image().empty()
             ? "environment.image"
             : absl::StrCat("spec.", role.name, ".image");
}

void AddOnce(Violations& list, const std::string& field, const std::string& description) {
  const auto is_same = [&field](const v1::Violation& one) { return one.field() == field; };
  if (std::ranges::none_of(list, is_same)) list.Add(MakeViolation(field, description));
}

void CheckImage(const Job& job, const Role& role, const Site& site, Findings& findings) {
  const bool uses_image = !site.ImageOf(role).empty();
  if (!role.image.empty() && !uses_image) {
    AddOnce(findings.warnings, ImageField(job, role),
            "this cluster has neither pyxis nor Apptainer, so the command runs on the nodes' own "
            "software");
  }
  if (uses_image && job.confinement) {
    AddOnce(findings.violations, ImageField(job, role),
            "cannot be used in a confined job, since the container would have all the rights of "
            "the server's account; leave it out, or have the admin set --trust-users");
  }
  if (role.runs_entrypoint() && (!uses_image || site.runtime == ContainerRuntime::kPyxis)) {
    findings.violations.Add(MakeViolation(
        absl::StrCat("spec.", role.name, ".cmd"),
        "is missing, and on Slurm only Apptainer runs an image's entrypoint; give cmd or command"));
  }
}

// Both runtimes take a list of mounts in which these are separators.
void CheckMounts(const Job& job, Violations& violations) {
  for (const Access& mount : MountsOf(job)) {
    if (mount.path.find_first_of(",:\\\"\n") == std::string::npos) continue;
    violations.Add(MakeViolation(
        mount.path == job.working_directory() ? "launchContext.workingDirectory" : "storage",
        absl::StrCat(Quote(mount.path),
                     " cannot be mounted in a container; use a path with no comma, colon, quote "
                     "or backslash")));
  }
}

}  // namespace

Findings CheckJob(const Job& job, const Site& site) {
  constexpr size_t kMostComponents = 128;
  Findings findings;
  for (size_t place = 0; const Choice* choice : ChoicesOf(site.options)) {
    CheckChoice(job, kSlurmFields[place++], *choice, findings.violations);
  }
  bool uses_images = false;
  for (const Role& role : job.group.roles) {
    CheckImage(job, role, site, findings);
    uses_images |= !site.ImageOf(role).empty();
    for (const auto& [name, quantity] : role.resources.quantities()) {
      if (name == kCpu || name == kMemory || name == kGpu) continue;
      findings.violations.Add(MakeViolation(
          absl::StrCat("spec.", role.name, ".resources"),
          absl::StrCat("Slurm cannot be asked for ", name, "; request only cpu, memory and gpu")));
    }
  }
  if (uses_images) CheckMounts(job, findings.violations);
  if (const size_t sizes = ComponentsOf(job, site).size(); sizes > kMostComponents) {
    findings.violations.Add(
        MakeViolation("spec", OverLimit(sizes, "sizes of replica", kMostComponents)));
  }
  RefuseKubernetesSecrets(job, "slurm", findings.violations);
  RefuseVisibleGpus(job, findings.violations);
  WarnOfKubernetesOptions(job, "slurm", findings.warnings);
  WarnOfVariables(job, /*machine_has_gpus=*/true, findings.warnings);
  return findings;
}

absl::Status CheckOptions(const Options& options) {
  for (size_t place = 0; const Choice* choice : ChoicesOf(options)) {
    const SlurmField& field = kSlurmFields[place++];
    if (const std::string problem = field.ProblemWith(choice->fallback); !problem.empty()) {
      return absl::InvalidArgumentError(absl::StrCat("--slurm-", field.name, ": ", problem));
    }
  }
  constexpr absl::string_view kRuntimes[] = {"auto", "pyxis", "apptainer", "none"};
  if (std::ranges::count(kRuntimes, options.containers) == 0) {
    return absl::InvalidArgumentError("--slurm-containers: must be " + OneOf(kRuntimes));
  }
  if (options.max_time != absl::ZeroDuration() && options.max_time < absl::Minutes(1)) {
    return absl::InvalidArgumentError("--slurm-max-time: must be 1m or more");
  }
  if (options.poll_interval < absl::Milliseconds(100)) {
    return absl::InvalidArgumentError("--slurm-poll-interval: must be 100ms or more");
  }
  return absl::OkStatus();
}

}  // namespace slipway::submitter::slurm
