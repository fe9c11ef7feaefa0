// Kubeflow Trainer's TrainJob, with its runtime.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/resources.h"
#include "services/validator/dialects/kubeflow/jobs.h"
#include "services/validator/dialects/kubeflow/manifests.h"
#include "services/validator/dialects/kubeflow/pods.h"

namespace slipway::validator::kubeflow {
namespace {

// The name of the replicated job that trains, and of its container.
constexpr char kNode[] = "node";
constexpr char kOnlyNode[] =
    "is not the job `node`, and Slipway runs no other; do its work in the command";

struct StandardRuntime {
  absl::string_view name;
  // Its key in `mlPolicy`.
  absl::string_view policy;
  absl::string_view framework;
  // That of Trainer 2.3.
  absl::string_view image;
};

constexpr StandardRuntime kStandardRuntimes[] = {
    {"torch-distributed", "torch", "PyTorch", "pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime"},
    {"jax-distributed", "jax", "JAX", "nvcr.io/nvidia/jax:25.10-py3"},
    {"xgboost-distributed", "xgboost", "XGBoost", "ghcr.io/kubeflow/trainer/xgboost-runtime"},
};

// Null if the file has none. Of several, the last counts, as with `kubectl apply`.
const Node* FindRuntime(const std::vector<Node>& runtimes, absl::string_view kind,
                        absl::string_view name, const Node* space) {
  const Node* found = nullptr;
  for (const Node& runtime : runtimes) {
    const Node* own = Under(&runtime, {"metadata", "namespace"});
    const bool is_elsewhere =
        kind == "TrainingRuntime" && own != nullptr && space != nullptr && own->text != space->text;
    if (runtime.Find("kind")->text == kind && RuntimeName(runtime) == name && !is_elsewhere)
      found = &runtime;
  }
  return found;
}

absl::string_view FrameworkOf(const Node& runtime) {
  for (const StandardRuntime& standard : kStandardRuntimes) {
    if (Under(&runtime, {"spec", "mlPolicy", standard.policy}) != nullptr)
      return standard.framework;
  }
  return "Generic";
}

// The JobSet of a runtime, or a patch of it.
void ReadJobSet(Part job_set, TaskBuilder& builder) {
  builder.ReadMetadata(job_set.Child("metadata"));
  Part spec = job_set.Child("spec");
  spec.Remark("failurePolicy",
              "is superseded: Slipway retries the whole job, by runPolicy.backoffLimit");
  spec.Remark("successPolicy", "is superseded: a job succeeds when all of its replicas have");
  spec.Remark("network", "is superseded: Slipway names the replicas");
  for (Part& replicated : spec.Items("replicatedJobs")) {
    if (replicated.TakeText("name") != kNode) {
      spec.report().Refuse(replicated.path(), kOnlyNode, replicated.place());
      replicated.IgnoreTheRest();
      continue;
    }
    replicated.Expect("replicas", "1", "is not supported; write numNodes");
    replicated.Expect("groupName", "default", "is not supported; remove it");
    Part job = replicated.Child("template");
    builder.ReadMetadata(job.Child("metadata"));
    Section(Section(builder.task(), "kubernetes"), "labels")
        .Take("trainer.kubeflow.org/trainjob-ancestor-step");
    Part job_spec = job.Child("spec");
    job_spec.Remark("backoffLimit",
                    "is superseded: Slipway retries the whole job, by runPolicy.backoffLimit");
    builder.ReadTemplate(job_spec.Child("template"));
  }
}

void ReadRuntime(const Node& runtime, TaskBuilder& builder, Report& report) {
  const Node* body = runtime.Find("spec");
  Part whole(runtime, runtime.Find("kind")->text, report);
  whole.Ignore({"kind", "metadata", "status"});
  whole.Expect("apiVersion", "trainer.kubeflow.org/v1alpha1",
               "is not trainer.kubeflow.org/v1alpha1");
  Part spec = whole.Child("spec");
  Part policy = spec.Child("mlPolicy");
  policy.Move("numNodes", builder.task(), "replicas");
  Part torch = policy.Child("torch");
  ReadProcessCount(torch, "numProcPerNode", builder.task());
  for (const char* key : {"mpi", "flux"}) {
    if (const Node* launcher = Under(body, {"mlPolicy", key})) {
      report.Refuse(Path(policy.path(), key),
                    "is not supported; Slipway wires torch, jax and xgboost", launcher->place);
      policy.Ignore({key});
    }
  }
  spec.Remark("podGroupPolicy", "is superseded by the target's --gang-scheduler");
  ReadJobSet(spec.Child("template"), builder);
}

// What Trainer 2.0 and 2.1 had in place of `runtimePatches`.
void ReadOverrides(Part& from, TaskBuilder& builder) {
  for (const char* key : {"podSpecOverrides", "podTemplateOverrides"}) {
    for (Part& patch : from.Items(key)) {
      for (Part& target : patch.Items("targetJobs")) target.Expect("name", kNode, kOnlyNode);
      if (absl::string_view(key) == "podTemplateOverrides") {
        builder.ReadTemplate(std::move(patch));
      } else {
        builder.ReadPodSpec(std::move(patch));
      }
    }
  }
}

// Where Trainer would count more processes than Slipway does.
void RemarkOnProcesses(const Node& task, absl::string_view framework, const Part& trainer) {
  const Node* text = task.Find("resources");
  const Resources resources =
      Resources::Parse(text != nullptr ? text->text : "").value_or(Resources());
  if (framework == "PyTorch" && task.Find("nprocPerNode") == nullptr && resources.gpus() == 0 &&
      resources.cpu_millis() > 1000) {
    trainer.report().Warn(Path(trainer.path(), "numProcPerNode"),
                          "is not given, so each node runs one process, and not one for each CPU",
                          trainer.place());
  } else if (framework == "XGBoost" && resources.gpus() > 1) {
    trainer.report().Warn(Path(trainer.path(), "resourcesPerNode"),
                          "has several GPUs, but DMLC_NUM_WORKER counts one worker for each node",
                          trainer.place());
  }
}

}  // namespace

bool TranslateTrainJob(Part from, const std::vector<Node>& runtimes, Node& spec) {
  Report& report = from.report();
  Part reference = from.Child("runtimeRef");
  reference.Expect("apiGroup", "trainer.kubeflow.org", "is not trainer.kubeflow.org");
  const std::string kind = reference.TakeText("kind");
  const std::string name = reference.TakeText("name");
  const Node* runtime = FindRuntime(runtimes, kind.empty() ? "ClusterTrainingRuntime" : kind, name,
                                    Under(&spec, {"meta", "namespace"}));
  const auto* const standard = std::ranges::find(kStandardRuntimes, name, &StandardRuntime::name);
  if (runtime == nullptr &&
      (standard == std::end(kStandardRuntimes) || kind == "TrainingRuntime")) {
    report.Refuse(
        Path(reference.path(), "name"),
        Quote(name) +
            " is not in this file; add its manifest after a line \"---\", or name the "
            "ClusterTrainingRuntime torch-distributed, jax-distributed or xgboost-distributed",
        reference.place());
    from.IgnoreTheRest();
    return false;
  }

  Part trainer = from.Child("trainer");
  TaskBuilder builder(
      kNode, SetFramework(runtime != nullptr ? FrameworkOf(*runtime) : standard->framework, spec),
      trainer.place());
  if (runtime != nullptr) {
    ReadRuntime(*runtime, builder, report);
  } else if (trainer.Peek("image").empty()) {
    builder.task().Put("image", Node::Scalar(std::string(standard->image)));
    report.Warn(Path(trainer.path(), "image"),
                absl::StrCat("is not given, so the job gets ", standard->image,
                             ", as in the standard runtime of Trainer 2.3"),
                trainer.place());
  }
  ReadOverrides(from, builder);
  for (Part& patch : from.Items("runtimePatches")) {
    patch.Ignore({"manager", "time"});
    ReadJobSet(patch.Child("trainingRuntimeSpec").Child("template"), builder);
  }
  builder.ReadProgram(trainer);
  builder.ReadResources(trainer.Child("resourcesPerNode"));
  trainer.Move("numNodes", builder.task(), "replicas");
  ReadProcessCount(trainer, "numProcPerNode", builder.task());
  Node task = std::move(builder).Finish(report);
  RemarkOnProcesses(task, Under(&spec, {"meta", "framework"})->text, trainer);
  Section(spec, "spec").Put("Worker", std::move(task));

  MergeMapping(from, "labels", Section(spec, "kubernetes"));
  MergeMapping(from, "annotations", Section(spec, "kubernetes"));
  from.Move("activeDeadlineSeconds", Section(spec, "runPolicy"));
  from.Refuse("initializer",
              "is not supported: Slipway prefetches no data; fetch it in the command");
  from.Expect("managedBy", "trainer.kubeflow.org/trainjob-controller",
              "is not supported; choose a cluster with meta.target");
  ReadSuspension(from, spec);
  return true;
}

}  // namespace slipway::validator::kubeflow
