#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "slipway/v1/snapshot_service.pb.h"

namespace slipway::experiment {

// INVALID_ARGUMENT unless `bytes` are a tar file in gzip, within the limits, all of which unpacks
// inside one directory.
absl::StatusOr<v1::Snapshot> InspectArchive(const std::string& bytes);

}  // namespace slipway::experiment
