#pragma once

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/client/api_client.h"

// Backend::Probe and Backend::Exec in pods. For any thread but that of the client's loop.
namespace slipway::submitter::kubernetes {

ProbeAnswers ProbePods(ApiClient& client, const Job& job, const std::vector<v1::Replica>& replicas,
                       ProbeKind kind);

absl::StatusOr<std::unique_ptr<ExecSession>> ExecInPod(ApiClient& client, const Job& job,
                                                       const v1::Replica& replica,
                                                       const ExecCommand& command);

}  // namespace slipway::submitter::kubernetes
