#pragma once

#include <memory>
#include <string>

#include "gateway/http/types.h"
#include "gateway/submarine/experiment_calls.h"

namespace slipway::gateway::submarine {

// Submarine's ExperimentLog with the names of the pods, and no lines.
std::string PodNamesJson(const v1::Experiment& experiment);

// Answers with its ExperimentLog: the whole log of every pod, read one after another.
void AnswerWithLogs(std::shared_ptr<Exchange> exchange, ExperimentCalls calls,
                    const v1::Experiment& experiment);

}  // namespace slipway::gateway::submarine
