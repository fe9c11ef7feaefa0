#pragma once

#include "absl/status/status.h"
#include "services/submitter/backends/slurm/task/run_directory.h"

// What the batch script does before and after srun.
namespace slipway::submitter::slurm {

// Claims the attempt for this run of this job, and pulls its images. After an error, the script
// must start nothing.
absl::Status BeginBatch(const RunDirectory& run);

// For after srun has failed. Succeeds, after a pause, if it is to be run again: it could not reach
// the controller, and has started no task.
absl::Status AllowAnotherSrun(const RunDirectory& run);

// An error if a replica has failed, so that Slurm's own record of the job says so too.
absl::Status FinishBatch(const RunDirectory& run);

}  // namespace slipway::submitter::slurm
