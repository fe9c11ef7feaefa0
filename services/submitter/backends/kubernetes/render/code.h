#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "services/submitter/backends/kubernetes/render/workloads.h"

// A job's code, in a pod: an init container fetches it into the job directory, or with none into a
// volume of the pod's. Only that container is given the credentials.
namespace slipway::submitter::kubernetes {

inline constexpr char kCodeContainer[] = "slipway-code";

// These two do nothing for a job with no code.

// `add_volume` gives the pod a volume, and returns its mount.
void AddCode(const Job& job, const PodSettings& settings,
             absl::FunctionRef<Json(const Volume&)> add_volume, Json& pod_spec);

// `manifests`, after the Secret with the credentials, if there are any.
std::vector<Manifest> WithCodeSecret(const Job& job, const PodSettings& settings,
                                     std::vector<Manifest> manifests);

// After the admin's patch: that container is removed if only the patch has it, and otherwise gets
// the security context of the command's, unless it has its own.
void SettleCodeContainer(Json& pod_spec);

}  // namespace slipway::submitter::kubernetes
