#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

// This process's own memory cgroup, below which those of replicas are made.
namespace slipway::submitter::local {

// The lowest memory limit of a cgroup and those above it.
std::optional<int64_t> MemoryLimitOf(const std::string& cgroup);

// Lets children of our own cgroup have memory limits, and proves that they can. In version 2 a
// cgroup with such children may hold no process, so this one moves into a child first.
absl::Status PrepareForChildren(const std::string& own_cgroup);

}  // namespace slipway::submitter::local
