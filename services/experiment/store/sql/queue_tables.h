#pragma once

#include <string>
#include <vector>

#include "services/experiment/store/queues.h"
#include "services/experiment/store/sql/sql.h"

// The SQL of the queues and the account of use. Each function is for the body of a transaction.
namespace slipway::experiment::tables {

// Stores or removes the record's entry. `was_queued` is whether it may have one.
void StoreQueueEntry(Sql& database, const Record& record, bool was_queued);
// Hands over the stored entries, oldest first, in batches.
absl::Status ReadQueueEntries(Sql& database,
                              absl::FunctionRef<absl::Status(const std::vector<QueueEntry>&)> take);

absl::StatusOr<std::vector<QueueSettings>> ReadSettings(Sql& database);
absl::Status ChangeSettings(Sql& database, const std::string& target, const std::string& name_space,
                            absl::FunctionRef<absl::Status(QueueSettings&)> change);

// All of a record that its last attempt's row in the account depends on.
struct HoldingState {
  int attempt = 0;
  bool has_ended = false;
  // While it has not ended.
  int revision = 0;

  bool operator==(const HoldingState&) const = default;
};
// The default for an attempt that has held nothing.
HoldingState HoldingStateOf(const Record& record);
// `end` is for an attempt that has none.
void StoreHolding(Sql& database, const Record& record, absl::Time end = absl::InfiniteFuture());
absl::Status ScanUsage(Sql& database, absl::Time start, absl::Time end,
                       absl::FunctionRef<absl::Status(const UsageEntry&, absl::Duration)> take);

}  // namespace slipway::experiment::tables
