#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/backends/kubernetes/render/pod_patch.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr char kIndexAnnotation[] = "batch.kubernetes.io/job-completion-index";

std::string JobName(const Job& job, const Role& role) {
  return absl::StrCat(AttemptName(job.key()), "-", RoleInName(role.name));
}

// `indexes` reads like "1,3-5".
std::vector<ReplicaId> Replicas(const Role& role, absl::string_view indexes) {
  std::vector<ReplicaId> replicas;
  for (const absl::string_view range : absl::StrSplit(indexes, ',')) {
    const std::vector<absl::string_view> ends = absl::StrSplit(range, '-');
    int first = 0;
    int last = 0;
    if (!absl::SimpleAtoi(ends.front(), &first) || !absl::SimpleAtoi(ends.back(), &last)) continue;
    for (int index = first; index <= std::min(last, role.replicas - 1); ++index) {
      replicas.push_back({role.name, index});
    }
  }
  return replicas;
}

class IndexedJobWorkloads final : public Workloads {
 public:
  std::vector<const Resource*> kinds() const override { return {&kJobs}; }

  std::vector<Manifest> Render(const Job& job, const PodSettings& settings) const override {
    // The Service comes first, so that no pod holds a node while a quota keeps it from its name.
    std::vector<Manifest> manifests = {HeadlessService(job, settings)};
    for (Json& spec : JobSpecs(job, settings)) {
      const Role& role = job.group.roles[manifests.size() - 1];
      Json object = OwnerObject(job, settings, kJobs, JobName(job, role));
      object["metadata"]["labels"][kRoleLabel] = RoleInName(role.name);
      object["spec"] = std::move(spec);
      if (!job.plan.spec().kubernetes().queue_name().empty()) object["spec"]["suspend"] = true;
      manifests.push_back({&kJobs, JobName(job, role), Serialize(object)});
    }
    return WithCompanions(job, settings, std::move(manifests));
  }

  void Check(const Job& job, const PodSettings& /*settings*/, Findings& findings) const override {
    if (job.group.roles.size() > 1 && !job.plan.spec().kubernetes().queue_name().empty()) {
      *findings.violations.Add() = MakeViolation(
          "kubernetes.queueName",
          "would admit the job by halves, as each role is a Job of its own here; give "
          "it a single role, or use a target with --backend jobset");
    }
  }

  WorkloadStatus Read(const Job& job, const Resource& /*kind*/, const Json& object) const override {
    WorkloadStatus status;
    const std::string& name = Text(object, {"metadata", "name"});
    if (IsTrue(object, {"spec", "suspend"})) NoteSuspension(object, kJobs, status);
    for (const Role& role : job.group.roles) {
      if (JobName(job, role) != name) continue;
      status.succeeded = Replicas(role, Text(object, {"status", "completedIndexes"}));
      status.failed = Replicas(role, Text(object, {"status", "failedIndexes"}));
    }
    return status;
  }

  std::string IndexOf(const Json& pod) const override {
    return Text(pod, {"metadata", "annotations", kIndexAnnotation});
  }
};

}  // namespace

std::vector<Json> JobSpecs(const Job& job, const PodSettings& settings, const std::string& suffix) {
  const PodConventions conventions{
      .container = kMainContainer,
      .index_field = absl::StrCat("metadata.annotations['", kIndexAnnotation, "']"),
      .hosts = [&](const Role& role) -> HostRange {
        return {absl::StrCat(JobName(job, role), suffix, "-"), role.replicas,
                "." + AttemptName(job.key())};
      }};
  std::vector<Json> specs;
  for (Json& pod : PodTemplates(job, settings, conventions)) {
    const int replicas = job.group.roles[specs.size()].replicas;
    pod["spec"]["subdomain"] = AttemptName(job.key());
    specs.push_back({{"completionMode", "Indexed"},
                     {"completions", replicas},
                     {"parallelism", replicas},
                     // No retries. Unlike `backoffLimit: 0`, it spares a failed pod's siblings.
                     {"backoffLimitPerIndex", 0},
                     {"template", std::move(pod)}});
  }
  return specs;
}

Manifest HeadlessService(const Job& job, const PodSettings& settings) {
  const std::string name = AttemptName(job.key());
  Json object = {{"apiVersion", kServices.api_version},
                 {"kind", kServices.kind},
                 {"metadata", ObjectMetadata(job, settings, name)}};
  object["spec"] = {{"clusterIP", "None"}, {"publishNotReadyAddresses", true}};
  for (const char* label : {kExperimentLabel, kAttemptLabel}) {
    object["spec"]["selector"][label] = object["metadata"]["labels"][label];
  }
  return {&kServices, name, Serialize(object)};
}

const Workloads& IndexedJobs() {
  static const IndexedJobWorkloads kWorkloads;
  return kWorkloads;
}

}  // namespace slipway::submitter::kubernetes
