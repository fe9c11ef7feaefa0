#include "services/submitter/backends/local/fit.h"

#include "absl/strings/str_cat.h"
#include "services/submitter/supervisor/inheritance.h"
#include "services/submitter/supervisor/process_checks.h"

namespace slipway::submitter::local {
namespace {

// The field of the role that requests the most.
std::string FieldFor(const Group& group, Resource resource) {
  const auto share = [resource](const Role& role) {
    return DemandOf(Group{.roles = {role}})[resource];
  };
  return absl::StrCat("spec.", std::ranges::max(group.roles, {}, share).name,
                      resource == kReplicas ? ".replicas" : ".resources");
}

void CheckCapacity(const Group& group, const Machine& machine, Findings& findings) {
  const Quantities demand = DemandOf(group);
  const auto check = [&](Resource resource, Violations& list, absl::string_view advice) {
    if (demand[resource] <= machine.capacity[resource]) return;
    list.Add(MakeViolation(
        FieldFor(group, resource),
        absl::StrCat("the job needs ", DescribeAmount(resource, demand[resource]),
                     " in all, and this machine has room for ",
                     DescribeAmount(resource, machine.capacity[resource]), "; ", advice)));
  };
  check(kMemoryBytes, findings.violations, "request less, or use fewer replicas");
  check(kGpus, findings.violations, "request fewer, or use another target");
  check(kReplicas, findings.violations, "use fewer, or raise --local-max-replicas");
  check(kCpuMillis, findings.warnings, "its replicas will share what there is");
  if (demand[kMemoryBytes] > 0 && !machine.cgroup.ok()) {
    findings.warnings.Add(MakeViolation(
        FieldFor(group, kMemoryBytes),
        absl::StrCat("the memory limit is enforced only by sampling, which can miss a short peak, "
                     "because cgroups cannot be used: ",
                     machine.cgroup.status().message())));
  }
}

void WarnOfUnusedFields(const Job& job, Violations& warnings) {
  constexpr char kImage[] =
      "the local backend does not use images; the command runs on this machine's own software";
  const v1::ExperimentSpec& spec = job.plan.spec();
  if (!spec.environment().image().empty()) warnings.Add(MakeViolation("environment.image", kImage));
  WarnOfKubernetesOptions(job, "local", warnings);
  for (const Role& role : job.group.roles) {
    const v1::TaskSpec& task = spec.spec().at(role.name);
    const std::string field = "spec." + role.name;
    if (!task.image().empty()) warnings.Add(MakeViolation(field + ".image", kImage));
    for (const auto& [name, quantity] : role.resources.quantities()) {
      if (name == kCpu || name == kMemory || name == kGpu) continue;
      warnings.Add(
          MakeViolation(field + ".resources",
                        absl::StrCat("the local backend neither counts nor assigns ", name)));
    }
  }
}

// On a machine with GPUs, each replica sees those that it requests and no other.
void CheckVisibleGpus(const Job& job, const Machine& machine, Findings& findings) {
  if (machine.gpu_ids.empty()) return;
  RefuseVisibleGpus(job, findings.violations);
  if (DemandOf(job.group)[kGpus] > 0) return;
  findings.warnings.Add(MakeViolation(
      absl::StrCat("spec.", job.group.roles.front().name, ".resources"),
      absl::StrCat("requests no GPU, so the job sees none of this machine's ",
                   DescribeAmount(kGpus, std::ssize(machine.gpu_ids)), "; add gpu=1 to use one")));
}

}  // namespace

Violations CheckCommands(const Job& job) {
  Violations violations;
  for (const Role& role : job.group.roles) {
    if (!role.runs_entrypoint()) continue;
    violations.Add(MakeViolation(absl::StrCat("spec.", role.name, ".cmd"),
                                 "is missing, and the local backend has no image whose entrypoint "
                                 "could run; give cmd or command, or use a Kubernetes target"));
  }
  return violations;
}

Findings CheckFit(const Job& job, const Machine& machine) {
  Findings findings;
  CheckCapacity(job.group, machine, findings);
  RefuseKubernetesSecrets(job, "local", findings.violations);
  findings.violations.MergeFrom(CheckCommands(job));
  return findings;
}

Findings CheckSubmission(const Job& job, const Machine& machine) {
  Findings findings = CheckFit(job, machine);
  CheckVisibleGpus(job, machine, findings);
  WarnOfUnusedFields(job, findings.warnings);
  WarnOfOverrides(job, !machine.gpu_ids.empty(), findings.warnings);
  return findings;
}

}  // namespace slipway::submitter::local
