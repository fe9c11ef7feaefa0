#pragma once

#include "absl/status/statusor.h"
#include "services/experiment/store/list_query.h"
#include "services/experiment/store/sql/sql.h"

namespace slipway::experiment::tables {

// As RecordStore::List. For the body of a transaction.
absl::StatusOr<ListPage> List(Sql& database, const ListQuery& query);

}  // namespace slipway::experiment::tables
