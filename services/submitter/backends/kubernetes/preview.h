#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// The objects of `workloads` for a job. `pod_patch` is as --pod-patch.
absl::StatusOr<Preview> PreviewObjects(const Workloads& workloads, const Job& job,
                                       const std::string& pod_patch);

}  // namespace slipway::submitter::kubernetes
