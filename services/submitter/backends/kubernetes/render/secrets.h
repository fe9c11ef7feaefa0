#pragma once

#include <map>
#include <string>
#include <vector>

#include "services/submitter/backends/kubernetes/render/workloads.h"

// The Secrets of an attempt, through which values reach its pods without standing in them.
namespace slipway::submitter::kubernetes {

// Of the Secret that has the variables of `meta.secrets`.
std::string VariablesSecretName(const Job& job);

// Puts a Secret before the other `manifests`, unless there are no `values`.
void PrependSecret(const Job& job, const PodSettings& settings, const std::string& name,
                   const std::map<std::string, std::string>& values,
                   std::vector<Manifest>& manifests);

}  // namespace slipway::submitter::kubernetes
