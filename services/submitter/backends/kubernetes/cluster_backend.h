#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/options.h"
#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// A backend that runs each attempt as `workloads`, which must outlive it.
absl::StatusOr<std::unique_ptr<Backend>> CreateBackend(const Workloads& workloads,
                                                       const Options& options,
                                                       const BackendSettings& settings);

}  // namespace slipway::submitter::kubernetes
