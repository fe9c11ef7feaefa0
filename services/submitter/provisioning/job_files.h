#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "slipway/v1/output_service.pb.h"

// The regular files under an open job directory.
namespace slipway::submitter::provisioning {

// Links are not listed, nor are names that are not UTF-8, nor the job's unchanged code.
absl::StatusOr<v1::ListOutputsResponse> ListJobFiles(int directory,
                                                     const v1::ListOutputsRequest& request);

// Up to 1 MiB from `offset`. Empty at the end of the file.
absl::StatusOr<std::string> ReadJobFile(int directory, const std::string& path, int64_t offset);

}  // namespace slipway::submitter::provisioning
