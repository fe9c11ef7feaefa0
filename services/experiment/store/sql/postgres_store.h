#pragma once

#include <memory>
#include <string>

#include "services/experiment/store/store.h"

namespace slipway::experiment {

// The store in the schema `slipway` of the database at `url`, which libpq reads and completes from
// its variables and files. One that is `alone` shares the database with no other process. No error
// repeats the URL.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const std::string& url, Keyring keyring,
                                                         bool alone);

// For a database that has been put back to an earlier state, and that no server uses yet: does to
// it what a restore does to the embedded store.
absl::Status MarkPostgresRestored(const std::string& url);

}  // namespace slipway::experiment
