#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "services/submitter/backends/slurm/task/environment.h"
#include "services/submitter/backends/slurm/task/interruptions.h"

namespace slipway::submitter::slurm {

// Takes a free port, tells of it in the replica's journal, and waits until all replicas have. Rank
// 0 gathers their endpoints for the rest. Returns those in order of rank, or none if interrupted.
absl::StatusOr<std::vector<Endpoint>> MeetPeers(const RunDirectory& run, int rank, size_t replicas,
                                                Interruptions& interruptions);

}  // namespace slipway::submitter::slurm
