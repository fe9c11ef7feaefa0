#pragma once

#include <string>

#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubeflow {

// In order of priority.
enum class JobState { kFailed, kSucceeded, kSuspended, kRestarting, kRunning, kCreated, kUnseen };

struct JobCondition {
  // kUnseen if the operator has set none.
  JobState state = JobState::kUnseen;
  std::string message;
};

// The condition that counts. Several are true at once, and their order in the list means nothing.
JobCondition ReadCondition(const kubernetes::Json& object);

}  // namespace slipway::submitter::kubeflow
