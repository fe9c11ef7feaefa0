#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "gateway/http/types.h"
#include "gateway/submarine/experiment_calls.h"

namespace slipway::gateway::submarine {

// Answers with the array of `describe`'s JSON for every experiment, newest first; with a
// `status_word`, only for those that have it.
void AnswerWithList(std::shared_ptr<Exchange> exchange, ExperimentCalls calls,
                    absl::string_view status_word,
                    std::function<std::string(const v1::Experiment&)> describe);

}  // namespace slipway::gateway::submarine
