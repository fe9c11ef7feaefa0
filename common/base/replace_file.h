#pragma once

#include <sys/types.h>

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace slipway {

// Makes or replaces a file, so that a reader sees all of the old bytes or all of the new, also
// after a crash. One that has those bytes is left alone. Only one caller at a time may write a
// given path.
absl::Status ReplaceFile(const std::string& path, absl::string_view bytes, mode_t mode);

}  // namespace slipway
