#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/submitter/backends/slurm/request.h"
#include "services/submitter/backends/slurm/task/run_directory.h"

namespace slipway::submitter::slurm {

// Makes the run's directory of an attempt that has none, with all that its tasks need.
absl::StatusOr<Manifest> WriteOrders(const Job& job, const Site& site, const LogStore& logs);

// The manifest goes first, so that no job can claim what is left.
absl::Status RemoveRun(const std::string& path);

// The words that run a command in the role's image, or with `entrypoint` the image's own.
std::vector<std::string> ApptainerCommand(const Job& job, const Role& role, const Site& site,
                                          bool entrypoint);

}  // namespace slipway::submitter::slurm
