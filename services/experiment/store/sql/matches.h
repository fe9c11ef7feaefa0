#pragma once

#include <memory>

#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/store.h"

namespace slipway::experiment::tables {

// The ordinal and record of the newest `count` experiments that pass the filters of `query`, among
// those below the ordinal `before`.
std::unique_ptr<Sql::Rows> SelectMatches(Sql& database, const ListQuery& query, int64_t before,
                                         int64_t count);

}  // namespace slipway::experiment::tables
