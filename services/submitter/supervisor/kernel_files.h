#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

// The small text files of /proc and of cgroups.
namespace slipway::submitter {

// Without the white space around it. Empty if it cannot be read.
std::string ReadKernelFile(const std::string& path);

// Writes to a file that exists.
absl::Status WriteKernelFile(const std::string& path, absl::string_view text);

// The number after the word `label`, as in "oom_kill 1" or "MemTotal: 8000 kB".
std::optional<int64_t> NumberAfter(absl::string_view text, absl::string_view label);

}  // namespace slipway::submitter
