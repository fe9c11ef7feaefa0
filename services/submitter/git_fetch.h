#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "slipway/v1/spec.pb.h"

// How code is fetched: one shell script, which the submitter and pods both run.
namespace slipway::submitter {

inline constexpr char kCodePathVariable[] = "CODE_PATH";

// Checks out into $CODE_PATH/current, and writes the commit to $CODE_PATH/commit. Its output is
// git's errors. It uses no configuration, key or agent of the account that runs it.
extern const char kGitScript[];

struct GitVariable {
  std::string name;
  std::string value;
  bool secret = false;
};

// The script's input, but for CODE_PATH. A `commit` that is not empty wins over the branch.
std::vector<GitVariable> GitVariables(const v1::GitSource& git, const std::string& commit);

// One line, from the script's output.
std::string DescribeFetchFailure(absl::string_view output);

}  // namespace slipway::submitter
