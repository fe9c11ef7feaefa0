#include "services/validator/dialects/kubeflow/pods.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/wording.h"
#include "common/spec/quantity.h"
#include "services/validator/dialects/kubeflow/references.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator::kubeflow {
namespace {

constexpr char kForTheAdmin[] = "cannot be set by a job; the admin can set it with --pod-patch";

// As a strategic merge patch does with what has no list to merge.
void MergeInto(Node& base, Node patch) {
  if (!base.is_map() || !patch.is_map() || patch.children.size() > kMaxManifestEntries) {
    base = std::move(patch);
    return;
  }
  for (Node& entry : patch.children) {
    const std::string key = entry.key;
    Node* present = base.Find(key);
    present != nullptr ? MergeInto(*present, std::move(entry))
                       : static_cast<void>(base.Put(key, std::move(entry)));
  }
}

}  // namespace

void MergeMapping(Part& from, absl::string_view key, Node& to) {
  Part entries = from.Child(key);
  for (const std::string& name : entries.Keys()) {
    if (Section(to, key).children.size() >= kMaxManifestEntries) {
      entries.Refuse(name, absl::StrCat("is past the limit of ", kMaxManifestEntries));
      return entries.IgnoreTheRest();
    }
    entries.Move(name, Section(to, key));
  }
}

void TaskBuilder::ReadTemplate(Part pod) {
  pod.Ignore({"apiVersion", "kind"});
  ReadMetadata(pod.Child("metadata"));
  ReadPodSpec(pod.Child("spec"));
}

void TaskBuilder::ReadMetadata(Part metadata) {
  MergeMapping(metadata, "labels", options());
  MergeMapping(metadata, "annotations", options());
  // Controllers overwrite these.
  metadata.Ignore({"name", "namespace"});
}

void TaskBuilder::MergeList(Part& from, absl::string_view key, absl::string_view identity) {
  std::optional<Node> list = from.Take(key);
  if (!list) return;
  Node* present = options().Find(key);
  if (present == nullptr || !present->is_list() || !list->is_list()) {
    options().Put(key, *std::move(list));
    return;
  }
  for (Node& item : list->children) {
    const Node* name = item.Find(identity);
    // The rules refuse a longer list.
    const auto end =
        present->children.begin() + std::min<ptrdiff_t>(std::ssize(present->children), kMaxVolumes);
    const auto same = std::find_if(present->children.begin(), end, [&](const Node& other) {
      return name != nullptr && other.Find(identity) != nullptr &&
             other.Find(identity)->text == name->text;
    });
    same != end ? MergeInto(*same, std::move(item)) : present->children.push_back(std::move(item));
  }
}

void TaskBuilder::ReadPodSpec(Part spec) {
  MergeMapping(spec, "nodeSelector", options());
  for (const char* key : {"tolerations", "priorityClassName", "serviceAccountName"})
    spec.Move(key, options());
  if (std::optional<Node> affinity = spec.Take("affinity"))
    MergeInto(Section(options(), "affinity"), *std::move(affinity));
  MergeList(spec, "imagePullSecrets", "name");
  MergeList(spec, "volumes", "name");
  spec.Remark("restartPolicy",
              "is superseded: Slipway retries the whole job, by runPolicy.backoffLimit");
  spec.Remark("terminationGracePeriodSeconds", "is superseded by the target's --stop-grace");
  spec.Expect("schedulerName", "default-scheduler",
              "is the target's to choose, with --gang-scheduler");
  spec.Expect("dnsPolicy", "ClusterFirst", kForTheAdmin);
  for (const char* key : {"hostNetwork", "hostIPC", "hostPID"})
    spec.Expect(key, "false", kForTheAdmin);
  for (const char* key : {"securityContext", "runtimeClassName"}) spec.Refuse(key, kForTheAdmin);
  spec.Refuse("initContainers",
              "is not supported: a replica is one container; do that work in its command");

  std::vector<Part> containers = spec.Items("containers");
  const bool has_main = has_container_ || std::ranges::any_of(containers, [this](const Part& one) {
                          return one.Peek("name") == main_;
                        });
  for (Part& container : containers) {
    if (has_main ? container.Peek("name") == main_ : &container == containers.data()) {
      ReadContainer(container);
      continue;
    }
    spec.report().Refuse(container.path(),
                         "is a second container, and a replica has one; remove it",
                         container.place());
    container.IgnoreTheRest();
  }
}

void TaskBuilder::ReadContainer(Part& container) {
  has_container_ = true;
  container.Ignore({"name"});
  ReadProgram(container);
  ReadResources(container.Child("resources"));
  container.Move("imagePullPolicy", options());
  container.Move("workingDir", options());
  MergeList(container, "volumeMounts", "mountPath");
  for (Part& port : container.Items("ports")) {
    if (port.Peek("name").find("job-port") != absl::string_view::npos) {
      port.Remark("containerPort",
                  "is superseded: Slipway chooses the port, and gives it in the variables");
    } else {
      port.Remark("containerPort",
                  "is not declared on the pod, where it can be reached all the same");
    }
    port.Ignore({"name", "protocol"});
  }
  container.Refuse("securityContext", kForTheAdmin);
  container.Refuse("envFrom",
                   "is not supported; name each variable in env, with a value or a secretKeyRef");
}

void TaskBuilder::ReadProgram(Part& container) {
  container.Move("image", task_);
  for (const char* key : {"command", "args"}) {
    // An empty list clears that of an earlier layer.
    if (container.Has(key)) task_.Take(key);
    container.Move(key, task_);
  }
  args_path_ = Path(container.path(), "args");
  std::vector<Part> variables = container.Items("env");
  if (!variables.empty()) env_path_ = Path(container.path(), "env");
  if (Section(task_, "envVars").children.size() > kMaxVariables) {
    // The rules refuse those already.
    for (Part& variable : variables) variable.IgnoreTheRest();
    return;
  }
  for (Part& variable : variables) ReadVariable(variable);
}

void TaskBuilder::ReadVariable(Part& variable) {
  const std::string name = variable.TakeText("name");
  Part source = variable.Child("valueFrom");
  if (source.empty()) {
    Section(options(), "secretEnvVars").Take(name);
    Node value = Node::Scalar(variable.TakeText("value"));
    value.place = variable.place();
    Section(task_, "envVars").Put(name, std::move(value));
    return;
  }
  if (Part secret = source.Child("secretKeyRef"); !secret.empty()) {
    Node reference{.kind = Node::Kind::kMap, .place = variable.place()};
    secret.Move("name", reference);
    secret.Move("key", reference);
    secret.Expect("optional", "false", "is not supported: a job waits for its Secret");
    Section(options(), "secretEnvVars").Put(name, std::move(reference));
    Section(task_, "envVars").Take(name);
  }
  for (const std::string& key : source.Keys()) {
    source.Refuse(key, "is not supported; give the variable a value, or a secretKeyRef");
  }
}

void TaskBuilder::ReadResources(Part resources) {
  for (const auto& [kind, known] : {std::pair("requests", &requests_), {"limits", &limits_}}) {
    Part given = resources.Child(kind);
    for (const std::string& name : given.Keys()) {
      (*known)[name] = {given.TakeText(name), Path(given.path(), name), given.place()};
    }
  }
}

// Slipway has one figure for each resource: it limits memory to it, and never limits CPU.
void TaskBuilder::SettleResources(Report& report) {
  for (const auto& [name, limit] : limits_) {
    Quantity& request = requests_.try_emplace(name, limit).first->second;
    if (ParseQuantityMillis(request.text).value_or(-1) ==
        ParseQuantityMillis(limit.text).value_or(-1))
      continue;
    const std::string asked = Excerpt(request.text);
    report.Warn(limit.path,
                name == "cpu" ? absl::StrCat("is superseded: the replica requests ", asked,
                                             ", and may use more")
                              : "is also what the replica requests, in place of " + asked,
                limit.place);
    if (name != "cpu") request = limit;
  }
  if (requests_.empty()) return;
  const auto write = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first, "=", entry.second.text);
  };
  task_.Put("resources", Node::Scalar(absl::StrJoin(requests_, ",", write))).place =
      requests_.begin()->second.place;
}

Node TaskBuilder::Finish(Report& report) && {
  SettleResources(report);
  ExpandValues(task_, env_path_, report);
  for (const Node& secret : Section(options(), "secretEnvVars").children) wired_.insert(secret.key);
  ExpandCommand(task_, wired_, args_path_, report);
  return std::move(task_);
}

}  // namespace slipway::validator::kubeflow
