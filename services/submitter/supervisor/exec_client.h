#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "services/submitter/backend/exec_session.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter {

// Runs `command` beside the replica that was started with `instructions`, and whose supervisor is
// the process `supervisor` of its machine. `program` starts the supervisor's program there, with
// its standard input and output passed through, and gets `environment`.
absl::StatusOr<std::unique_ptr<ExecSession>> StartExec(std::vector<std::string> program,
                                                       std::vector<std::string> environment,
                                                       Instructions instructions, pid_t supervisor,
                                                       const ExecCommand& command);

}  // namespace slipway::submitter
