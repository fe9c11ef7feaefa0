#pragma once

#include <map>
#include <string>

#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {

// A quantity in thousandths. Zero if it is none.
double MillisOf(const Json& quantity);

// The "requests" or "limits" of a pod's spec as Kubernetes counts them, in thousandths.
std::map<std::string, double> MillisOfPod(const Json& spec, const char* kind);

}  // namespace slipway::submitter::kubernetes
