#pragma once

#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// An Indexed Job for each role, and a headless Service that names their pods.
const Workloads& IndexedJobs();

}  // namespace slipway::submitter::kubernetes
