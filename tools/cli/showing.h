#pragma once

#include <functional>

#include "tools/cli/session.h"

namespace slipway::cli {

// Makes experiments with `send`, and shows their phases and logs until they have ended.
// Ctrl-C cancels them.
absl::StatusOr<ExitCode> SubmitAndShow(
    const std::function<absl::StatusOr<std::vector<v1::Experiment>>()>& send, Session& session,
    client::Client& client);

// The same for a sweep and its trials.
absl::StatusOr<ExitCode> SubmitAndShowSweep(const std::function<absl::StatusOr<v1::Sweep>()>& send,
                                            Session& session, client::Client& client);

}  // namespace slipway::cli
