#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "services/submitter/backend/probe.h"

namespace slipway::submitter {

// A replica that runs on this machine.
struct ProbedReplica {
  pid_t supervisor = 0;
  // As CUDA_VISIBLE_DEVICES names them.
  std::vector<std::string> gpu_ids;
};

// The answer for each replica. They share their waits.
std::vector<std::string> ProbeReplicas(ProbeKind kind, const std::vector<ProbedReplica>& replicas);

}  // namespace slipway::submitter
