#pragma once

#include <vector>

#include "services/submitter/backend/job.h"
#include "services/submitter/logs/log_reader.h"
#include "services/submitter/logs/log_store.h"

namespace slipway::submitter {

// The last lines of a replica's log, with stars for the job's secrets. They go into the status, and
// from there into events and webhooks.
std::vector<TailLine> MaskedTail(const LogStore& logs, const Job& job, const v1::Replica& replica,
                                 int lines);

}  // namespace slipway::submitter
