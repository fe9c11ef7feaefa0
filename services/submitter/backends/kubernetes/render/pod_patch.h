#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {

// What a patch calls the container of the replica's command, whatever its real name.
inline constexpr char kMainContainer[] = "main";

// Reads the admin's patch: part of a pod, under `metadata` and `spec`. Empty text changes nothing.
absl::StatusOr<Json> ParsePodPatch(const std::string& yaml);

// Maps merge by key, and null removes a key. An item of a list merges into the one with the same
// `mountPath`, else `name`, and is appended if there is none.
void ApplyPodPatch(const Json& patch, Json& pod);

}  // namespace slipway::submitter::kubernetes
