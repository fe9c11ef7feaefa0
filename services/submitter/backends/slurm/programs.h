#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace slipway::submitter::slurm {

// Copies the programs that run on the nodes to a folder below `directory`, and returns that. The
// nodes then need no installation, and a job that waits through an upgrade keeps its own release.
// Copies that no run in `runs` uses are removed.
absl::StatusOr<std::string> InstallPrograms(const std::string& directory, const std::string& runs);

}  // namespace slipway::submitter::slurm
