#pragma once

#include <string>
#include <vector>

namespace slipway::experiment {

enum class Dialect { kSqlite, kPostgres };

// The version of the store's format that this release writes.
int LatestFormat();

// Entry N is the SQL that takes a store from format N to N + 1.
std::vector<std::string> Migrations(Dialect dialect);

}  // namespace slipway::experiment
