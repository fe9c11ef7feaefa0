#pragma once

#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// One JobSet, with an Indexed Job for each role, and a headless Service that names their pods.
const Workloads& JobSets();

}  // namespace slipway::submitter::kubernetes
