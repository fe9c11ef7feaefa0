#include "services/validator/dialects/kubeflow/manifests.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/wording.h"
#include "common/spec/frameworks/group.h"
#include "common/spec/pod_options.h"
#include "services/validator/dialects/kubeflow/jobs.h"
#include "services/validator/dialects/kubeflow/pods.h"

namespace slipway::validator::kubeflow {
namespace {

constexpr TrainingJobKind kTrainingJobKinds[] = {
    {"PyTorchJob", "PyTorch", "pytorchReplicaSpecs", "pytorch"},
    {"TFJob", "TensorFlow", "tfReplicaSpecs", "tensorflow"},
    {"XGBoostJob", "XGBoost", "xgbReplicaSpecs", "xgboost"},
    {"JAXJob", "JAX", "jaxReplicaSpecs", "jax"},
};

absl::string_view KindOf(const Node& document) {
  return IsManifest(document) ? document.Find("kind")->text : absl::string_view();
}

void ReadJobMetadata(Part metadata, Node& spec) {
  // The API server writes these.
  metadata.Ignore({"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields",
                   "selfLink", "finalizers", "deletionTimestamp", "deletionGracePeriodSeconds"});
  metadata.Remark("ownerReferences", "is superseded: an experiment lasts until it is deleted");
  if (std::optional<Node> stem = metadata.Take("generateName")) {
    stem->text = std::string(absl::StripSuffix(stem->text, "-"));
    Section(spec, "meta").Put("name", *std::move(stem));
  }
  metadata.Move("name", Section(spec, "meta"));
  metadata.Move("namespace", Section(spec, "meta"));

  Node& options = Section(spec, "kubernetes");
  MergeMapping(metadata, "labels", options);
  MergeMapping(metadata, "annotations", options);
  Section(options, "annotations").Take("kubectl.kubernetes.io/last-applied-configuration");
  if (std::optional<Node> queue = Section(options, "labels").Take(kKueueQueueLabel)) {
    options.Put("queueName", *std::move(queue));
  }
}

// A term that selects the job's own pods does so by its controller's labels, which Slipway's pods
// need not have.
void SelectOwnPods(Node& node, const std::string& job_name) {
  for (Node& child : node.children) SelectOwnPods(child, job_name);
  Node* selector = node.Find("labelSelector");
  Node* labels = selector != nullptr ? selector->Find("matchLabels") : nullptr;
  if (labels == nullptr) return;
  if (std::optional<Node> role = labels->Take("training.kubeflow.org/replica-type")) {
    labels->Put("slipway.io/role", *std::move(role));
  }
  for (const char* key : {"training.kubeflow.org/job-name", "jobset.sigs.k8s.io/jobset-name"}) {
    if (labels->Find(key) == nullptr || labels->Find(key)->text != job_name) continue;
    labels->Take(key);
    if (node.Find("matchLabelKeys") == nullptr)
      node.Put("matchLabelKeys", {.kind = Node::Kind::kList});
    node.Find("matchLabelKeys")->children.push_back(Node::Scalar("slipway.io/experiment"));
    return;
  }
}

}  // namespace

std::set<std::string> SetFramework(absl::string_view framework, Node& spec) {
  Section(spec, "meta").Put("framework", Node::Scalar(std::string(framework)));
  Group group{.framework = FindFramework(framework), .roles = {{"Worker"}}};
  std::set<std::string> names;
  const auto wired = WireGroup(group, "", 1, [](const Role&, int) { return Address(); });
  for (const Variable& variable : wired.front()) {
    // This one is Slipway's alone, and a script may well have its own.
    if (variable.name != "JOB_ID") names.insert(variable.name);
  }
  if (group.framework == &kTensorFlow) names.insert("TF_CONFIG");
  return names;
}

void ReadSuspension(Part& from, const Node& spec) {
  if (spec.Find("kubernetes")->Find("queueName") != nullptr) from.Ignore({"suspend"});
  from.Expect("suspend", "false",
              "is not supported without a Kueue queue: a job starts when it is submitted");
}

void ReadProcessCount(Part& from, absl::string_view key, Node& task) {
  if (from.Has(key)) task.Take("nprocPerNode");
  if (from.Peek(key) == "gpu") from.Ignore({key});
  if (from.Peek(key) == "auto")
    from.Remark(key, "is one process for each GPU, and one with no GPU");
  if (from.Peek(key) == "cpu") from.Refuse(key, "is not supported; write the number of processes");
  from.Move(key, task, "nprocPerNode");
}

std::string RuntimeName(const Node& document) {
  const Node* name = IsRuntime(document) ? Under(&document, {"metadata", "name"})
                                         : Under(&document, {"spec", "runtimeRef", "name"});
  return name != nullptr ? name->text : "";
}

bool IsManifest(const Node& document) {
  return document.Find("apiVersion") != nullptr && document.Find("kind") != nullptr &&
         document.Find("meta") == nullptr;
}

bool IsRuntime(const Node& document) {
  return KindOf(document) == "TrainingRuntime" || KindOf(document) == "ClusterTrainingRuntime";
}

std::vector<Node> FlattenLists(std::vector<Node> documents) {
  std::vector<Node> flat;
  for (Node& document : documents) {
    Node* items = absl::EndsWith(KindOf(document), "List") ? document.Find("items") : nullptr;
    if (items != nullptr && items->is_list()) {
      std::ranges::move(items->children, std::back_inserter(flat));
    } else {
      flat.push_back(std::move(document));
    }
  }
  return flat;
}

std::optional<Node> Translate(Node job, const std::vector<Node>& runtimes, Report& report) {
  const std::string kind(KindOf(job));
  const auto* const training = std::ranges::find(kTrainingJobKinds, kind, &TrainingJobKind::kind);
  const bool is_v1 = training != std::end(kTrainingJobKinds);
  if (!is_v1 && kind != "TrainJob") {
    report.Refuse("kind",
                  Quote(kind) +
                      " is no job that Slipway runs; it takes PyTorchJob, TFJob, XGBoostJob, "
                      "JAXJob and TrainJob",
                  job.Find("kind")->place);
    return std::nullopt;
  }
  Node spec{.kind = Node::Kind::kMap, .place = job.place};
  Part manifest(std::move(job), "", report);
  const char* version = is_v1 ? "kubeflow.org/v1" : "trainer.kubeflow.org/v1alpha1";
  manifest.Expect("apiVersion", version,
                  absl::StrCat("is not ", version, ", which is the one that Slipway reads"));
  manifest.Ignore({"kind", "status"});
  ReadJobMetadata(manifest.Child("metadata"), spec);
  const bool is_whole = is_v1 ? TranslateTrainingJob(*training, manifest.Child("spec"), spec)
                              : TranslateTrainJob(manifest.Child("spec"), runtimes, spec);
  if (const Node* name = Under(&spec, {"meta", "name"}))
    SelectOwnPods(spec, std::string(name->text));
  return is_whole ? std::optional(std::move(spec)) : std::nullopt;
}

}  // namespace slipway::validator::kubeflow
