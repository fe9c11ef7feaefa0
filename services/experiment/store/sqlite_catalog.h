#pragma once

#include <memory>

#include "services/experiment/store/catalog.h"

namespace slipway::sqlite {
class Database;
}

namespace slipway::experiment {

// Over a connection of its own to the store's file.
std::unique_ptr<Catalog> MakeSqliteCatalog(std::unique_ptr<sqlite::Database> database);

}  // namespace slipway::experiment
