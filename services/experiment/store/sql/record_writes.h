#pragma once

#include <string>
#include <vector>

#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/sql/tables.h"

// The writes of records, with what each does to other records: to those that wait for it, and to
// the one that it continues. For the body of a transaction. An error comes before the first
// statement that changes anything.
namespace slipway::experiment {

struct WrittenRecord {
  RecordPtr record;
  Change change;
};
// Those that were asked for come first.
using Written = std::vector<WrittenRecord>;

absl::StatusOr<Written> InsertRecords(Sql& database, tables::StoreHead& position,
                                      const Keyring& keyring, std::vector<Insertion>& records);

absl::StatusOr<Written> MutateRecord(Sql& database, tables::StoreHead& position,
                                     const Keyring& keyring, const std::string& id,
                                     const RecordStore::Mutation& mutation);

absl::StatusOr<Written> DropRecord(Sql& database, const std::string& id);

}  // namespace slipway::experiment
