#pragma once

#include <string>

#include "absl/time/time.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/record.pb.h"

// The steps of the lifecycle by which one experiment waits for others. See lifecycle.h.
namespace slipway::experiment {

// Whether it can no longer change what becomes of those that wait for it.
bool IsSettled(const Record& dependency);

// Tells a record that waits for the experiment `id` how that has settled. `dependency` is null if
// it has been removed. The record joins the queue after the last success, and is stopped by
// anything else.
Change NoteSettled(Record& record, const std::string& id, const Record* dependency, absl::Time now);

// The same for a record that is not stored yet, whose `change` then says so too.
void NoteSettledBefore(Record& record, const std::string& id, const Record* dependency,
                       Change& change);

}  // namespace slipway::experiment
