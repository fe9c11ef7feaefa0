#pragma once

#include <memory>
#include <string>

#include "services/experiment/store/store.h"

namespace slipway::experiment {

// The store in one SQLite file under `directory`, which it keeps locked.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& directory,
                                                       Keyring keyring);

// A file of this name beside the store says that it has been moved to PostgreSQL, or may have been.
inline constexpr char kMovedMarkName[] = "/moved";

}  // namespace slipway::experiment
