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
  std::string script;
  // Its input, but for CODE_PATH.
  std::vector<FetchVariable> variables;
};

// Also writes the commit to $CODE_PATH/commit. It uses no configuration, key or agent of the
// account that runs it. A `commit` that is not empty wins over the branch.
Fetcher GitFetcher(const v1::GitSource& git, const std::string& commit);

// Unpacks the archive at this path.
Fetcher SnapshotFetcher(const std::string& archive);

// In a job directory: what Slipway knows of the code there. The file lists the code's paths, each
// as "./PATH". A listed file is as it came for as long as it has the list's time of modification.
inline constexpr char kCodeStateDirectory[] = ".slipway";
inline constexpr char kCodeListFile[] = ".slipway/files";

struct CodeHome {
  // The job directory, as the script sees it.
  std::string directory;
  // The snapshot or commit. It may be empty for git, if the commit is not known yet.
  std::string version;
  int attempt = 0;
  // Several pods run the script on the same directory, and one does the work.
  bool shared = false;
};

// `fetcher`, with the code going into a job directory in place of $CODE_PATH/current. A version
// that is already there is left as the job has made it. Another replaces the unchanged files of the
// last, and a file of the job's that is in its way is renamed to NAME.before-attempt-N.
Fetcher KeepIn(const CodeHome& home, Fetcher fetcher);

// One line, from the script's output.
std::string DescribeFetchFailure(absl::string_view output);

}  // namespace slipway::submitter
