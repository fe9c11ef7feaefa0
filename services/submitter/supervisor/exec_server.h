#pragma once

#include "absl/status/status.h"

namespace slipway::submitter {

// Serves one exec, as exec_frames.h describes. The command shares its replica's memory limit, and
// is killed when that replica ends. Whatever it has started ends with it. The caller must have one
// thread.
absl::Status ServeExec();

}  // namespace slipway::submitter
