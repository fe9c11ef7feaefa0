#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/base/file_descriptor.h"

namespace slipway {

// The present `errno` as a status: "cannot <action> <path>: <the system's words>".
absl::Status FileError(absl::string_view action, absl::string_view path);

absl::StatusOr<std::string> ReadFile(const std::string& path);

absl::Status WriteAll(int descriptor, absl::string_view bytes);

// Makes a directory, for its owner alone, and any that are missing above it.
absl::Status MakeDirectories(const std::string& path);

// Makes a directory and keeps other processes out of it while the descriptor is open.
// FAILED_PRECONDITION if another holds it.
absl::StatusOr<FileDescriptor> LockDirectory(const std::string& path);

// $SLIPWAY_HOME, else `slipway` in the user's XDG data directory.
std::string DefaultDataDirectory();

}  // namespace slipway
