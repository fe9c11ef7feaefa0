#include "services/submitter/backends/kubernetes/kubeflow/training_jobs.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "services/submitter/backends/kubernetes/kubeflow/conditions.h"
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
};

constexpr Resource OperatorKind(const char* kind, const char* plural) {
  return {"kubeflow.org/v1", kind, plural, /*owns_pods=*/true,
          "install Kubeflow's training operator 1.9, or use --backend kubernetes"};
}

constexpr Kind kKinds[] = {
    {&kTensorFlow, OperatorKind("TFJob", "tfjobs"), "tfReplicaSpecs", "tensorflow", "tfjob-port"},
    {&kPyTorch, OperatorKind("PyTorchJob", "pytorchjobs"), "pytorchReplicaSpecs", "pytorch",
     "pytorchjob-port"},
    {&kXGBoost, OperatorKind("XGBoostJob", "xgboostjobs"), "xgbReplicaSpecs", "xgboost",
     "xgboostjob-port"},
    {&kJax, OperatorKind("JAXJob", "jaxjobs"), "jaxReplicaSpecs", "jax", "jaxjob-port"},
};

// Empty if the operator can run the job.
std::string WhyNoKind(const Job& job, const PodSettings& settings) {
  const Framework* framework = job.group.framework;
  const std::vector<Role>& roles = job.group.roles;
  const bool has_leader = roles.front().duty == Duty::kLeader;
  if (std::ranges::count(kKinds, framework, &Kind::framework) == 0)
    return "Kubeflow has no kind for this";
  if (framework == &kXGBoost && !has_leader)
    return "Kubeflow has no kind for XGBoost with no Master";
  if (framework == &kJax && has_leader) return "Kubeflow has no kind for JAX with a Master";
  if (framework != &kPyTorch || roles.size() == 1) return "";
  if (settings.adaptation.restricted) {
    return "the init container that Kubeflow gives Workers beside a Master breaks this namespace's "
           "Pod Security";
  }
  // Only a launcher could correct the operator's variables.
  if (std::ranges::any_of(roles, &Role::runs_entrypoint) &&
      roles.front().processes_per_replica != roles.back().processes_per_replica) {
    return "Kubeflow has one nprocPerNode for all roles";
  }
  return "";
}

// The operator puts every port into the replica's Service, where each must have a name.
void AddPort(const Kind& kind, Json& container) {
  Json& ports = container["ports"];
  for (Json& port : ports) {
    if (port.is_object() && !port.contains("name")) {
      port["name"] = absl::StrCat("port-", kubernetes::Number(port, {"containerPort"}));
    }
  }
  ports.push_back({{"name", kind.port_name},
                   {"containerPort", kind.framework->default_port},
                   {"protocol", "TCP"}});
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
    AddPort(kind, pods[position]["spec"]["containers"][0]);
    // The operator sets it from the replica's, and warns of each pod that has its own.
    pods[position]["spec"].erase("restartPolicy");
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
    if (!WhyNoKind(job, settings).empty()) return IndexedJobs().Render(job, settings);
    const Kind& kind = *std::ranges::find(kKinds, job.group.framework, &Kind::framework);
    const std::string name = kubernetes::AttemptName(job.key());
    Json object = OwnerObject(job, settings, kind.resource, name);
    object["spec"] = RenderSpec(job, kind, settings);
    if (!job.plan.spec().kubernetes().queue_name().empty())
      object["spec"]["runPolicy"]["suspend"] = true;
    return WithCompanions(
        job, settings,
        {{&kind.resource, name, kubernetes::Serialize(object), /*undo_edits=*/true}});
  }

  void Check(const Job& job, const PodSettings& settings, Findings& findings) const override {
    const std::string why = WhyNoKind(job, settings);
    if (why.empty()) return;
    *findings.warnings.Add() =
        MakeViolation("meta.framework", why + ", so it runs as Indexed Jobs");
    IndexedJobs().Check(job, settings, findings);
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
      kubernetes::NoteSuspension(object, kind, status);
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
