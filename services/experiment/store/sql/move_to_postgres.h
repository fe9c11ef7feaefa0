#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace slipway::experiment {

// Copies the whole SQLite store in `directory` into the empty database at `url`, in one
// transaction, and marks it so that no server opens it again. No server may be using either. It is
// safe to repeat. Returns how many experiments there are.
absl::StatusOr<int64_t> MoveToPostgres(const std::string& directory, const std::string& url);

}  // namespace slipway::experiment
