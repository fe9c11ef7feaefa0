#pragma once

#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// An Indexed Job for each role, and a headless Service that names their pods.
const Workloads& IndexedJobs();

// Its parts, for others.

// The `spec` of each role's Job, in order. `suffix` follows the role in the Job's name.
std::vector<Json> JobSpecs(const Job& job, const PodSettings& settings,
                           const std::string& suffix = "");
Manifest HeadlessService(const Job& job, const PodSettings& settings);

}  // namespace slipway::submitter::kubernetes
