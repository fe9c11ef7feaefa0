#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"
#include "services/submitter/provisioning/areas.h"

// A job's directories on a storage that the submitter can reach. The kernel resolves every path
// that users can influence, and refuses one that leaves where it began, so there is no moment
// between a check and its use.
namespace slipway::submitter::provisioning {

// PERMISSION_DENIED if `path` leads out of `directory`, by ".." or by a link.
absl::StatusOr<FileDescriptor> OpenBeneath(int directory, const std::string& path, int flags);

enum class IfMissing { kFail, kMake };

// What it makes gets the mode of the storage's root, as from the kubelet.
absl::StatusOr<FileDescriptor> OpenDirectory(const Storage& storage, const Directory& directory,
                                             IfMissing if_missing);

}  // namespace slipway::submitter::provisioning
