#pragma once

#include <string>

#include "services/submitter/core/verdict.h"

// The status messages that sum up an attempt's replicas. Each is empty if there is nothing to say.
namespace slipway::submitter {

// While it runs: its replicas' notes, and once some have exited, those that it waits for.
std::string SummariseRunning(const Group& group, const Replicas& replicas,
                             absl::Duration evaluator_grace);

// After its success: what was stopped, and its replicas' notes.
std::string SummariseSuccess(const Group& group, const Replicas& replicas);

}  // namespace slipway::submitter
