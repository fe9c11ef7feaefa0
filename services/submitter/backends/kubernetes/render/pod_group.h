#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "services/submitter/backend/job.h"
#include "services/submitter/backends/kubernetes/client/json.h"
#include "services/submitter/backends/kubernetes/client/resource.h"

namespace slipway::submitter::kubernetes {

// A scheduler that places all the pods of a PodGroup, or none.
struct GangScheduler {
  // Takes --gang-scheduler and --scheduler-name.
  static absl::StatusOr<GangScheduler> Named(const std::string& kind, const std::string& name);

  // A single pod needs no group.
  bool Groups(const Job& job) const { return groups != nullptr && job.group.CountReplicas() > 1; }

  // The `spec` of the job's PodGroup, which has the attempt's name.
  Json GroupSpec(const Job& job) const;
  // Hands a pod template to the scheduler, as a member of that group if there is one.
  void Enrol(const Job& job, Json& pod) const;

  // Null if the target has no such scheduler.
  const Resource* groups = nullptr;
  std::string name;
};

}  // namespace slipway::submitter::kubernetes
