#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "services/experiment/store/sql/sql.h"

namespace slipway::experiment {

// Creates the schema `slipway`, or brings its format up to date. A later one is refused untouched.
// Any number of replicas may do so at once.
absl::Status MigratePostgres(const std::string& url);

// It connects when it is first used, and again after any failure. Its commits are notified under
// `name`. Once a later release has changed the format, it refuses to write.
std::unique_ptr<Sql> MakePostgresSql(const std::string& url, const std::string& name);

}  // namespace slipway::experiment
