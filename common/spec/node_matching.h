#pragma once

#include "slipway/internal/v1/capacity.pb.h"
#include "slipway/v1/spec.pb.h"

// Which nodes a replica may use, by Kubernetes' rules.
namespace slipway {

// `taint` is as in internal::v1::Node.
bool Tolerates(const v1::Toleration& toleration, const v1::Toleration& taint);

// Whether the node meets the node selector and the required node affinity.
bool Selects(const v1::KubernetesOptions& placement, const internal::v1::Node& node);

}  // namespace slipway
