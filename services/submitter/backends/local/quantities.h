#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "common/spec/amounts.h"
#include "common/spec/frameworks/group.h"

namespace slipway::submitter::local {

// What the local backend counts.
enum Resource { kMemoryBytes, kCpuMillis, kGpus, kReplicas, kResourceCount };

using Quantities = std::array<int64_t, kResourceCount>;

// What all replicas of a group request together.
Quantities DemandOf(const Group& group);

// It names every resource, zero or not.
Amounts ToAmounts(const Quantities& quantities);

// "2Gi of memory", "1.5 CPUs", "1 GPU".
std::string DescribeAmount(Resource resource, int64_t amount);

}  // namespace slipway::submitter::local
