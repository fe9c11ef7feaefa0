#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// Has the API server take each manifest through every stage but storing it, and adds what it
// refuses to `findings`. UNAVAILABLE if it gives no verdict. It blocks, so it is for any thread but
// the loop's.
absl::Status DryRun(ApiClient& client, const std::string& space,
                    const std::vector<Manifest>& manifests, Findings& findings);

}  // namespace slipway::submitter::kubernetes
