#pragma once

#include <string>
#include <vector>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/local/allocation.h"
#include "services/submitter/supervisor/wiring.h"

// What each replica's process is given.
namespace slipway::submitter::local {

// In order of rank. With `hide_other_gpus`, a replica that requests no GPU sees none.
std::vector<WiredReplica> Wire(const Job& job, const Allocation& allocation,
                               const BackendSettings& settings, bool hide_other_gpus);

// NAME=value entries: the replica's variables over those that it inherits.
std::vector<std::string> EnvironmentFor(const WiredReplica& replica,
                                        const v1::LaunchContext& context,
                                        const std::string& working_directory);

// The processes that a job would get, with made-up ports and GPUs.
Preview PreviewProcesses(const Job& job);

}  // namespace slipway::submitter::local
