#pragma once

#include <memory>
#include <string>
#include <vector>

#include "services/submitter/backend/backend.h"
#include "services/submitter/core/attempt.h"
#include "slipway/v1/inspection_service.pb.h"

// What probes show of a running attempt. These wait for the backend, so they are not for the core's
// thread.
namespace slipway::submitter {

// An attempt at one moment.
struct RunningAttempt {
  explicit RunningAttempt(const Attempt& attempt);

  std::shared_ptr<const Job> job;
  // Those that run, in order of rank.
  std::vector<v1::Replica> replicas;
};

// `kind` is kTotals or kUse.
v1::ResourceUseReport MeasureUse(Backend& backend, const RunningAttempt& attempt, ProbeKind kind);

v1::StackReport CollectStacks(Backend& backend, const RunningAttempt& attempt);

struct StallDiagnosis {
  v1::Cause cause;
  // As in StackReport.
  std::string summary;
};

// For an attempt that is about to be stopped: it may end processes to get their stacks.
StallDiagnosis DiagnoseStall(Backend& backend, const LogStore& logs, const RunningAttempt& attempt);

}  // namespace slipway::submitter
