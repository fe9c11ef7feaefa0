#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "services/experiment/model/catalog_entries.pb.h"
#include "services/experiment/store/catalog_table.h"
#include "services/experiment/store/store.h"
#include "slipway/internal/v1/attempt.pb.h"

namespace slipway::experiment {

// The secrets of namespaces, and the only way by which a value leaves the store: in a plan for a
// submitter. Thread-safe.
class Vault {
 public:
  Vault(const Store& store, Catalog& catalog) : store_(store), table_(catalog, "secret") {}

  const CatalogTable<StoredSecret>& table() const { return table_; }

  // `secret` has its namespace and name.
  void SetValue(const std::string& value, StoredSecret& secret) const;

  // PlanOf, with all that is sealed and the values of `meta.secrets`. INVALID_ARGUMENT if a secret
  // is missing, and FAILED_PRECONDITION if a key is.
  absl::StatusOr<internal::v1::AttemptPlan> WholePlanOf(const Record& record) const;

 private:
  const Store& store_;
  const CatalogTable<StoredSecret> table_;
};

}  // namespace slipway::experiment
