#pragma once

#include <string>

#include "services/submitter/backend/probe.h"

namespace slipway::submitter::kubernetes {

// Defines the shell function `read_use`. It leaves the container's totals in $cpu, $memory and
// $peak, each empty where its cgroups do not tell it.
std::string UseFunction();

// The probe for /bin/sh in a replica's container.
std::string ProbeScript(ProbeKind kind);

}  // namespace slipway::submitter::kubernetes
