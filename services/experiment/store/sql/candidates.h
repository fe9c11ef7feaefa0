#pragma once

#include <memory>
#include <vector>

#include "services/experiment/store/list_query.h"
#include "services/experiment/store/sql/sql.h"

namespace slipway::experiment::tables {

// The experiments that may match a query, in its order, as indexes alone find them. For the body of
// a transaction.
class Candidates {
 public:
  struct Batch {
    std::vector<ListCursor> places;
    // All that come before this have been given. Nothing once there are no more.
    std::optional<ListCursor> reached;
    // How many queries it took.
    int queries = 0;
  };

  static std::unique_ptr<Candidates> Of(Sql& database, const ListQuery& query);

  virtual ~Candidates() = default;

  // Up to `count`, and fewer after a long search.
  virtual Batch Next(int count) = 0;
};

}  // namespace slipway::experiment::tables
