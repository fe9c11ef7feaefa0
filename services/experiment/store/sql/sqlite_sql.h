#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "services/experiment/store/sql/sql.h"

namespace slipway::experiment {

inline constexpr char kSqliteFileName[] = "experiments.db";
// "Slip", in the file's header.
inline constexpr int kSqliteApplicationId = 0x536C6970;

// Opens or creates the file, and brings its format up to date. A later one is refused untouched.
absl::StatusOr<std::unique_ptr<Sql>> OpenSqliteSql(const std::string& path);

}  // namespace slipway::experiment
