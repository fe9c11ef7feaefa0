#pragma once

#include "absl/status/status.h"
#include "services/submitter/backends/slurm/task/run_directory.h"

namespace slipway::submitter::slurm {

// What each of srun's tasks does. It succeeds if it leaves a complete journal, whatever became of
// the replica. An error has srun kill the other tasks, and so ends the job.
absl::Status RunReplicaTask(const RunDirectory& run);

}  // namespace slipway::submitter::slurm
