#pragma once

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/local/machine.h"

namespace slipway::submitter::local {

// Refuses the roles that count on an image's entrypoint.
Violations CheckCommands(const Job& job);

// What keeps a job from ever running on this machine, and what will not work as it may expect.
Findings CheckFit(const Job& job, const Machine& machine);

// The same, and what of its spec and its caller's shell the job will not get.
Findings CheckSubmission(const Job& job, const Machine& machine);

}  // namespace slipway::submitter::local
