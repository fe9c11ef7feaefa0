#pragma once

#include <memory>
#include <string>

#include "gateway/http/types.h"
#include "gateway/submarine/experiment_calls.h"

namespace slipway::gateway::submarine {

// Answers with the top level of an experiment's job directory, each entry after its location. As
// in Submarine, the list is empty for an experiment that is unknown or has no such directory.
void AnswerWithArtifacts(const std::shared_ptr<Exchange>& exchange, const ExperimentCalls& calls,
                         const std::string& id);

}  // namespace slipway::gateway::submarine
