#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "slipway/v1/spec.pb.h"

// How code is fetched: by a shell script, which the submitter and pods both run.
namespace slipway::submitter {

inline constexpr char kCodePathVariable[] = "CODE_PATH";

struct FetchVariable {
  std::string name;
  std::string value;
  bool secret = false;
};

// The script fills $CODE_PATH/current, and prints only errors.
struct Fetcher {
  const char* script = nullptr;
  // Its input, but for CODE_PATH.
  std::vector<FetchVariable> variables;
};

// Also writes the commit to $CODE_PATH/commit. It uses no configuration, key or agent of the
// account that runs it. A `commit` that is not empty wins over the branch.
Fetcher GitFetcher(const v1::GitSource& git, const std::string& commit);

// Unpacks the archive at this path.
Fetcher SnapshotFetcher(const std::string& archive);

// One line, from the script's output.
std::string DescribeFetchFailure(absl::string_view output);

}  // namespace slipway::submitter
