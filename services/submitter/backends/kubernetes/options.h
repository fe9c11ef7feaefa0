#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"

namespace slipway {
class Flags;
}

namespace slipway::submitter::kubernetes {

// The admin's settings of the cluster backends.
struct Options {
  std::string kubeconfig;
  std::string context;
  // An item may list several, with commas. "*" allows all. Empty allows the context's namespace.
  std::vector<std::string> allowed_namespaces;
  // The same, of NAME or NAMESPACE/NAME. Empty allows none to be named.
  std::vector<std::string> allowed_service_accounts;
  // The same, of Kubernetes' and Kueue's priority classes.
  std::vector<std::string> allowed_priority_classes;
  // Kinds, such as "nfs". Empty allows those that reach nothing beyond a job's namespace and pod.
  std::vector<std::string> allowed_volumes;
  // Amounts, or "unlimited". Empty to learn it from the nodes.
  std::string capacity;
  // Empty for one in which jobs may run.
  std::string placeholder_namespace;
  // "volcano" or "coscheduling", or empty for none.
  std::string gang_scheduler;
  // What it answers to. Empty for its usual name.
  std::string scheduler_name;
  // YAML. See ParsePodPatch.
  std::string pod_patch;
  // Empty for the default.
  std::string git_image;
  // Zero for never.
  absl::Duration gang_timeout = absl::Minutes(5);
  double qps = 50;
  int burst = 100;

  void AddTo(Flags& flags);
};

}  // namespace slipway::submitter::kubernetes
