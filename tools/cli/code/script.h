#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway::cli {

struct ScriptResult {
  // What it wrote to descriptor 3, even if it failed.
  std::string product;
  // What it printed.
  std::string words;
  // With those words, unless it exited 0.
  absl::Status status;
};

// Runs /bin/sh to its end, with this process's environment and `input` on its standard input.
absl::StatusOr<ScriptResult> RunScript(const char* script,
                                       const std::vector<std::string>& arguments,
                                       const std::string& input = "");

}  // namespace slipway::cli
