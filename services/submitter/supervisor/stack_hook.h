#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "services/submitter/supervisor/protocol.h"

// The hook of backend/probe.h, for replicas that see the submitter's files.
namespace slipway::submitter {

// Writes it under the backend's directory, and returns the directory that holds it.
absl::StatusOr<std::string> InstallStackHook(const std::string& backend_directory);

// Gives it to a replica, which finds that directory at `path`.
void AddStackHook(const std::string& path, Instructions& instructions);

}  // namespace slipway::submitter
