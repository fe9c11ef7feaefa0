#pragma once

#include <map>
#include <string>

#include "services/submitter/backend/backend.h"
#include "services/submitter/supervisor/process_settings.h"

// What a supervised replica inherits from the shell that submitted it.
namespace slipway::submitter {

inline constexpr char kVisibleGpusVariable[] = "CUDA_VISIBLE_DEVICES";

using Variables = std::map<std::string, std::string>;

// The caller's environment, or a few harmless variables of the server's where the caller sent none.
// It has no variable that describes the caller's own rank or job.
Variables InheritedVariables(const v1::LaunchContext& context);

ProcessSettings InheritedSettings(const v1::LaunchContext& context);

// Warns of each variable of the caller's that the job will not get.
void WarnOfVariables(const Job& job, bool machine_has_gpus, Violations& warnings);

// Warns of each choice of the caller's that the job will not get.
void WarnOfOverrides(const Job& job, bool machine_has_gpus, Violations& warnings);

}  // namespace slipway::submitter
