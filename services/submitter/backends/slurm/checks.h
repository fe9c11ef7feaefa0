#pragma once

#include "absl/status/status.h"
#include "services/submitter/backends/slurm/request.h"

namespace slipway::submitter::slurm {

// What keeps a job from running on this site, and what will not work as it may expect. It asks
// neither Slurm nor the file system.
Findings CheckJob(const Job& job, const Site& site);

absl::Status CheckOptions(const Options& options);

}  // namespace slipway::submitter::slurm
