#pragma once

#include <string>

#include "absl/types/span.h"

namespace slipway::experiment {

// Entry n is the SQL that leads from version n of the store's format to n + 1, as SQLite takes it.
absl::Span<const char* const> Migrations();

// One of them, as PostgreSQL takes it.
std::string ForPostgres(const char* migration);

}  // namespace slipway::experiment
