#pragma once

#include "absl/strings/string_view.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/base/blocking_worker.h"

// Checks of a job whose replicas are processes of a host, and not pods.
namespace slipway::submitter {

// Finds nothing if `worker` does not answer: the replica then meets the trouble itself.
void CheckWorkingDirectory(const Job& job, BlockingWorker& worker, Violations& violations);

// Such a variable would be empty, unless the caller's own shell has it.
void RefuseKubernetesSecrets(const Job& job, absl::string_view backend, Violations& violations);

// For where each replica sees the GPUs that it requests, and no other.
void RefuseVisibleGpus(const Job& job, Violations& violations);

void WarnOfKubernetesOptions(const Job& job, absl::string_view backend, Violations& warnings);

}  // namespace slipway::submitter
