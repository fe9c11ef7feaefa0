#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "services/submitter/backends/slurm/task/interruptions.h"

namespace slipway::submitter::slurm {

// Runs a supervisor to its end, passes its journal on, and answers probes. An
// interruption stops the replica, and is written before any end that it may have caused: a program
// that saves and exits 0 has not succeeded. An error means that the journal is not complete.
absl::Status RelaySupervisor(const std::vector<std::string>& arguments,
                             const Instructions& instructions, const RunDirectory& run, int rank,
                             Interruptions& interruptions);

}  // namespace slipway::submitter::slurm
