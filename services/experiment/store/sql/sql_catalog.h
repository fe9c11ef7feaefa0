#pragma once

#include <memory>

#include "services/experiment/store/catalog.h"
#include "services/experiment/store/sql/sql_pool.h"

namespace slipway::experiment {

std::unique_ptr<Catalog> MakeSqlCatalog(std::shared_ptr<SqlPool> pool);

}  // namespace slipway::experiment
