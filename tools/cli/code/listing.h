#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway::cli {

struct CodeListing {
  // Of files and links: sorted, and relative to the directory.
  std::vector<std::string> paths;
  // What a job may miss, though the user sees it there.
  std::vector<std::string> gaps;
};

// What git would not ignore under an absolute `directory`, which is an error if it is nothing. It
// need not be in a repository, and those inside it are entered.
absl::StatusOr<CodeListing> ListCode(const std::string& directory);

}  // namespace slipway::cli
