#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "services/experiment/store/sql/leader_lock.h"

namespace slipway::experiment {

// Hears of commits by LISTEN, but for those made under its own `name`. It is an advisory
// lock, held by a session that the server ends once it falls silent: it passes on at once when its
// holder dies, and within seconds when that is paused or cut off. No clocks are compared.
//
// FAILED_PRECONDITION if another process uses the database, and either that or this is `alone`.
absl::StatusOr<std::unique_ptr<LeaderLock>> OpenPostgresLeaderLock(const std::string& url,
                                                                   const std::string& name,
                                                                   bool alone);

}  // namespace slipway::experiment
