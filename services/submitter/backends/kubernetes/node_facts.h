#pragma once

#include <optional>
#include <string>

#include "services/submitter/backends/kubernetes/client/json.h"
#include "slipway/internal/v1/capacity.pb.h"

// Nodes and pods as the queue needs to know them, as pure functions.
namespace slipway::submitter::kubernetes {

// With no placements. `patch` is the admin's for every pod: the taints that it tolerates are left
// out, and a node that it does not select is none.
std::optional<internal::v1::Node> ReadNode(const Json& node, const Json& patch);

// For a pod that has a node and has not ended. One of another submitter's is of no experiment.
internal::v1::Placement ReadPlacement(const Json& pod, const std::string& submitter_id);

}  // namespace slipway::submitter::kubernetes
