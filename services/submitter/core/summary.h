#pragma once

#include <string>
#include <vector>

#include "services/submitter/core/verdict.h"

// The status messages that sum up an attempt's replicas. Each is empty if there is nothing to say.
namespace slipway::submitter {

// "a, b and c", or "a, b and 70 more".
std::string JoinNames(std::vector<std::string> names);

// While it runs: its replicas' notes, and once some have exited, those that it waits for.
std::string SummariseRunning(const Group& group, const Replicas& replicas,
                             absl::Duration evaluator_grace);

// After its success: what was stopped, and its replicas' notes.
std::string SummariseSuccess(const Group& group, const Replicas& replicas);

}  // namespace slipway::submitter
