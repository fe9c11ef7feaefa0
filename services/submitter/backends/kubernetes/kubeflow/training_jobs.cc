#include "services/submitter/backends/kubernetes/kubeflow/training_jobs.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "services/submitter/backends/kubernetes/kubeflow/conditions.h"
#include "services/submitter/backends/kubernetes/render/code.h"
#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubeflow {
namespace {

using kubernetes::IndexedJobs;
using kubernetes::Json;
using kubernetes::Manifest;
using kubernetes::PodSettings;
using kubernetes::Resource;
using kubernetes::Text;
using kubernetes::WorkloadStatus;

constexpr char kIndexLabel[] = "training.kubeflow.org/replica-index";
constexpr size_t kMaxMessageBytes = 1000;

struct Kind {
  const Framework* framework;
  Resource resource;
  const char* replica_map;
  const char* container;
  const char* port_name;
  bool needs_leader = false;
};

constexpr Kind kKinds[] = {
    {&kTensorFlow,
     {"kubeflow.org/v1", "TFJob", "tfjobs"},
     "tfReplicaSpecs",
     "tensorflow",
     "tfjob-port"},
    {&kPyTorch,
     {"kubeflow.org/v1", "PyTorchJob", "pytorchjobs"},
     "pytorchReplicaSpecs",
     "pytorch",
     "pytorchjob-port"},
    {&kXGBoost,
     {"kubeflow.org/v1", "XGBoostJob", "xgboostjobs"},
     "xgbReplicaSpecs",
     "xgboost",
     "xgboostjob-port",
     /*needs_leader=*/true},
};

// Null if the operator cannot run the job.
const Kind* KindOf(const Job& job) {
  const bool has_leader = job.group.roles.front().duty == Duty::kLeader;
  for (const Kind& kind : kKinds) {
    if (kind.framework == job.group.framework && (has_leader || !kind.needs_leader)) return &kind;
  }
  return nullptr;
}

// Every value is written out, because the operator's defaults are not the same for every kind.
Json RenderSpec(const Job& job, const Kind& kind, const PodSettings& settings) {
  const kubernetes::PodConventions conventions{
      .container = kind.container,
      .index_field = absl::StrCat("metadata.labels['", kIndexLabel, "']"),
      .hosts = [&job](const Role& role) -> kubernetes::HostRange {
        return {absl::StrCat(kubernetes::AttemptName(job.key()), "-",
                             kubernetes::RoleInName(role.name), "-"),
                role.replicas};
      },
      // The operator has one nprocPerNode for all roles.
      .contested_variables = {"WORLD_SIZE", "PET_NPROC_PER_NODE"}};
  std::vector<Json> pods = PodTemplates(job, settings, conventions);

  // Pods stay until their logs are saved.
  Json spec = {{"runPolicy", {{"cleanPodPolicy", "None"}}}};
  for (size_t position = 0; position < pods.size(); ++position) {
    const Role& role = job.group.roles[position];
    pods[position]["spec"]["containers"][0]["ports"].push_back(
        {{"name", kind.port_name},
         {"containerPort", job.group.framework->default_port},
         {"protocol", "TCP"}});
    spec[kind.replica_map][role.name == "Ps" ? "PS" : role.name] = {
        {"replicas", role.replicas},
        {"restartPolicy", "Never"},
        {"template", std::move(pods[position])}};
  }
  // By default a TFJob with no Chief succeeds with worker 0.
  if (kind.framework == &kTensorFlow) spec["successPolicy"] = "AllWorkers";
  if (kind.framework == &kPyTorch) {
    spec["nprocPerNode"] = absl::StrCat(job.group.roles.back().processes_per_replica);
  }
  return spec;
}

// The operator calls a job Succeeded once its leader has, or with none all of its workers.
std::vector<ReplicaId> ReplicasBehindSuccess(const Job& job) {
  const Role& first = job.group.roles.front();
  std::vector<ReplicaId> replicas;
  replicas.reserve(first.replicas);
  for (int index = 0; index < first.replicas; ++index) replicas.push_back({first.name, index});
  return replicas;
}

class TrainingJobWorkloads final : public kubernetes::Workloads {
 public:
  std::vector<const Resource*> kinds() const override {
    std::vector<const Resource*> kinds = IndexedJobs().kinds();
    for (const Kind& kind : kKinds) kinds.push_back(&kind.resource);
    return kinds;
  }

  std::vector<Manifest> Render(const Job& job, const PodSettings& settings) const override {
    const Kind* kind = KindOf(job);
    if (kind == nullptr) return IndexedJobs().Render(job, settings);
    const std::string name = kubernetes::AttemptName(job.key());
    Json object = {{"apiVersion", kind->resource.api_version},
                   {"kind", kind->resource.kind},
                   {"metadata", ObjectMetadata(job, settings, name)},
                   {"spec", RenderSpec(job, *kind, settings)}};
    const std::string& queue = job.plan.spec().kubernetes().queue_name();
    if (!queue.empty()) {
      object["metadata"]["labels"][kubernetes::kQueueLabel] = queue;
      object["spec"]["runPolicy"]["suspend"] = true;
    }
    // Kueue admits a job by editing it.
    return kubernetes::WithCodeSecret(
        job, settings,
        {{&kind->resource, name, kubernetes::Serialize(object), /*undo_edits=*/queue.empty()}});
  }

  void Check(const Job& job, Findings& findings) const override {
    if (KindOf(job) != nullptr) return;
    const char* what = job.group.framework == &kXGBoost ? "XGBoost with no Master" : "this";
    *findings.warnings.Add() = MakeViolation(
        "meta.framework",
        absl::StrCat("Kubeflow has no kind for ", what, ", so it runs as Indexed Jobs"));
    IndexedJobs().Check(job, findings);
  }

  WorkloadStatus Read(const Job& job, const Resource& kind, const Json& object) const override {
    if (&kind == &kubernetes::kJobs) return IndexedJobs().Read(job, kind, object);
    const std::string& name = Text(object, {"metadata", "name"});
    const JobCondition condition = ReadCondition(object);
    WorkloadStatus status;
    if (condition.state == JobState::kFailed) {
      status.failure = {v1::REASON_EXIT_CODE,
                        absl::StrCat("the training operator failed ", kind.kind, " ", name, ": ",
                                     Abridge(condition.message, kMaxMessageBytes))};
    } else if (condition.state == JobState::kSucceeded) {
      status.succeeded = ReplicasBehindSuccess(job);
    } else if (condition.state == JobState::kSuspended ||
               kubernetes::IsTrue(object, {"spec", "runPolicy", "suspend"})) {
      status.waiting = WhySuspended(job, kind, name);
    } else if (condition.state == JobState::kUnseen) {
      status.waiting = absl::StrCat("no operator has taken up ", kind.kind, " ", name,
                                    "; is Kubeflow's training operator running?");
    }
    return status;
  }

  std::string IndexOf(const Json& pod) const override {
    const std::string& index = Text(pod, {"metadata", "labels", kIndexLabel});
    return index.empty() ? IndexedJobs().IndexOf(pod) : index;
  }
};

}  // namespace

const kubernetes::Workloads& TrainingJobs() {
  static const TrainingJobWorkloads kWorkloads;
  return kWorkloads;
}

}  // namespace slipway::submitter::kubeflow
