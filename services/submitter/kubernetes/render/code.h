#pragma once

#include <vector>

#include "services/submitter/kubernetes/render/workloads.h"

// A job's code, in a pod: an init container fetches it into a volume that the replica shares.
// Only that container is given the credentials. Both functions do nothing for a job with no code.
namespace slipway::submitter::kubernetes {

inline constexpr char kCodeContainer[] = "slipway-code";

void AddCode(const Job& job, Json& pod_spec);

// `manifests`, after the Secret with the credentials, if there are any.
std::vector<Manifest> WithCodeSecret(const Job& job, const PodSettings& settings,
                                     std::vector<Manifest> manifests);

}  // namespace slipway::submitter::kubernetes
