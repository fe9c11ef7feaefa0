#pragma once

#include "absl/status/status.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// Does all that a real run would but store objects, and adds what it finds to `findings`. That
// includes the checks of `workloads`. UNAVAILABLE if the API server gives no verdict. It blocks, so
// it is for any thread but the loop's.
absl::Status DryRun(ApiClient& client, const Workloads& workloads, const Job& job,
                    PodSettings settings, Findings& findings);

}  // namespace slipway::submitter::kubernetes
