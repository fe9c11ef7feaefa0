#pragma once

#include "services/submitter/backends/kubernetes/client/json.h"
#include "services/submitter/backends/kubernetes/render/pod_template.h"
#include "slipway/internal/v1/capacity.pb.h"

namespace slipway::submitter::kubernetes {

// Its value is the submitter's id.
inline constexpr char kPlaceholderLabel[] = "slipway.io/placeholder";

// A pod, with no name, that asks for what such a replica would. It names a scheduler that does not
// exist, so it never gets a node, holds nothing and runs nothing.
Json PlaceholderPod(const internal::v1::WantedReplicas& wanted, const PodSettings& settings);

// The patch of its status that makes the cluster autoscaler and Karpenter count it.
Json UnschedulableStatus();

}  // namespace slipway::submitter::kubernetes
