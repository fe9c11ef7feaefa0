#pragma once

#include <functional>

#include "tools/cli/session.h"

namespace slipway::cli {

// Makes `count` experiments with `send`, and shows their phases and logs until they have ended.
// Ctrl-C cancels them.
absl::StatusOr<ExitCode> SubmitAndShow(
    size_t count, const std::function<absl::StatusOr<v1::Experiment>(size_t)>& send,
    Session& session, client::Client& client);

}  // namespace slipway::cli
