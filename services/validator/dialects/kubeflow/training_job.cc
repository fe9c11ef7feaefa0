// PyTorchJob, TFJob, XGBoostJob and JAXJob.
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "services/validator/dialects/kubeflow/jobs.h"
#include "services/validator/dialects/kubeflow/pods.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator::kubeflow {
namespace {

void ReadRunPolicy(Part policy, int replicas, Node& spec) {
  policy.Move("backoffLimit", Section(spec, "runPolicy"));
  policy.Move("activeDeadlineSeconds", Section(spec, "runPolicy"));
  policy.Remark("cleanPodPolicy",
                "is superseded: Slipway saves the logs, and then removes the pods");
  policy.Remark("ttlSecondsAfterFinished", "is superseded by the server's --keep-experiments");
  policy.Expect("managedBy", "kubeflow.org/training-operator",
                "is not supported; choose a cluster with meta.target");
  ReadSuspension(policy, spec);

  Part scheduling = policy.Child("schedulingPolicy");
  scheduling.Expect("minAvailable", absl::StrCat(replicas),
                    "is not the number of replicas, and a job starts whole; remove it");
  scheduling.Remark("minResources", "is superseded: it is the sum of the replicas' requests");
  scheduling.Remark("scheduleTimeoutSeconds", "is superseded by the target's --gang-timeout");
  scheduling.Move("priorityClass", Section(spec, "kubernetes"), "priorityClassName");
}

}  // namespace

bool TranslateTrainingJob(const TrainingJobKind& kind, Part from, Node& spec) {
  Report& report = from.report();
  const std::set<std::string> wired = SetFramework(kind.framework, spec);
  Node shared{.kind = Node::Kind::kMap};
  if (kind.kind == "PyTorchJob") ReadProcessCount(from, "nprocPerNode", shared);
  from.Refuse("elasticPolicy",
              "is not supported: a job has a fixed size, and restarts whole; remove it to run with "
              "`replicas`");
  from.Expect("enableDynamicWorker", "false", "is not supported: a job has a fixed size");
  if (from.Peek("successPolicy").empty() || from.Peek("successPolicy") == "AllWorkers")
    from.Ignore({"successPolicy"});

  Part roles = from.Child(kind.replica_map);
  const std::vector<std::string> names = roles.Keys();
  if (names.empty() || names.size() > kMaxRoles) {
    report.Refuse(
        roles.path(),
        names.empty() ? "is missing; add a Worker" : OverLimit(names.size(), "roles", kMaxRoles),
        roles.place());
    roles.IgnoreTheRest();
    from.Ignore({"runPolicy"});
    return false;
  }
  int64_t total = 0;
  for (const std::string& name : names) {
    Part role = roles.Child(name);
    int replicas = 0;
    total += absl::SimpleAtoi(role.Peek("replicas"), &replicas) ? replicas : 1;
    TaskBuilder builder(std::string(kind.container), wired, role.place());
    role.Move("replicas", builder.task());
    for (const Node& field : shared.children) builder.task().Put(field.key, field);
    role.Remark("restartPolicy",
                "is superseded: Slipway retries the whole job, by runPolicy.backoffLimit (3 unless "
                "it is set)");
    builder.ReadTemplate(role.Child("template"));
    Section(spec, "spec").Put(name, std::move(builder).Finish(report));
  }
  ReadRunPolicy(from.Child("runPolicy"), static_cast<int>(total), spec);
  return true;
}

}  // namespace slipway::validator::kubeflow
