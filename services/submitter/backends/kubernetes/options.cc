#include "services/submitter/backends/kubernetes/options.h"

#include "common/server/flags.h"

namespace slipway::submitter::kubernetes {

void Options::AddTo(Flags& flags) {
  flags.Add("kubeconfig", kubeconfig,
            "Default: $KUBECONFIG, else the pod's service account, else ~/.kube/config");
  flags.Add("kube-context", context, "The kubeconfig's context. Default: its current one");
  flags.Add("allowed-namespaces", allowed_namespaces,
            "Namespaces that jobs may run in, or * for all. Default: the context's");
  flags.Add("allowed-service-accounts", allowed_service_accounts,
            "Service accounts that jobs may name: NAME, NAMESPACE/NAME, or * for all");
  flags.Add("allowed-priority-classes", allowed_priority_classes,
            "Priority classes that jobs may name: NAME, NAMESPACE/NAME, or * for all");
  flags.Add("allowed-volumes", allowed_volumes,
            "Kinds of volume that jobs may have, or * for all. Default: emptyDir,configMap,secret");
  flags.Add("capacity", capacity,
            "What jobs may request in all, such as gpu=64,cpu=512, or unlimited. Default: what the "
            "cluster's nodes have free");
  flags.Add("placeholder-namespace", placeholder_namespace,
            "Where pods show an autoscaler what is queued. Default: one that jobs may run in");
  flags.Add("gang-scheduler", gang_scheduler,
            "volcano or coscheduling: each group gets a PodGroup of that kind");
  flags.Add("scheduler-name", scheduler_name,
            "The gang scheduler's name. Default: volcano, or scheduler-plugins-scheduler");
  flags.Add("pod-patch", pod_patch,
            "YAML that is merged into every pod, under `metadata` and `spec`");
  flags.Add(
      "git-image", git_image,
      "On a cluster, an image with sh, git, ssh and tar, which fetches code. Default: alpine/git");
  flags.Add("gang-timeout", gang_timeout,
            "How long a partly scheduled group holds its nodes before it queues again; 0 for ever");
  flags.Add("kube-qps", qps, "Requests a second to the Kubernetes API server");
  flags.Add("kube-burst", burst, "Requests that may be sent at once after a quiet time");
}

}  // namespace slipway::submitter::kubernetes
