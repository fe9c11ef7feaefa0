#pragma once

#include "services/submitter/backends/local/executor.h"

// Backend::Probe and Backend::Exec on this machine. For any thread but that of the executor's loop.
namespace slipway::submitter::local {

ProbeAnswers ProbeProcesses(EventLoop& loop, const Executor& executor, const Job& job,
                            const std::vector<v1::Replica>& replicas, ProbeKind kind);

absl::StatusOr<std::unique_ptr<ExecSession>> ExecBeside(EventLoop& loop, const Executor& executor,
                                                        const Job& job, const v1::Replica& replica,
                                                        const ExecCommand& command);

}  // namespace slipway::submitter::local
