#include "tools/cli/code/listing.h"

#include <unistd.h>

#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "tools/cli/code/script.h"

namespace slipway::cli {
namespace {

// Only git knows all of its rules. Outside a repository, it is lent an empty one.
constexpr char kListScript[] = R"sh(set -eu
cd "$1"
if [ "$2" = alone ]; then
  lent=$(mktemp -d)
  trap 'rm -rf "$lent"' EXIT
  git init --quiet --bare "$lent"
  export GIT_DIR="$lent" GIT_WORK_TREE=.
fi
git ls-files -z --cached --others --exclude-standard >&3
)sh";

bool IsRepository(const std::filesystem::path& directory) {
  return access((directory / ".git").c_str(), F_OK) == 0;
}

bool IsInRepository(std::filesystem::path directory) {
  while (!IsRepository(directory) && directory.has_relative_path()) {
    directory = directory.parent_path();
  }
  return IsRepository(directory);
}

absl::StatusOr<std::string> AskGit(const std::string& directory) {
  ASSIGN_OR_RETURN(
      ScriptResult result,
      RunScript(kListScript, {directory, IsInRepository(directory) ? "within" : "alone"}));
  RETURN_IF_ERROR(result.status);
  return std::move(result.product);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListCode(const std::string& directory) {
  std::set<std::string> found;
  std::vector<std::string> prefixes = {""};
  while (!prefixes.empty()) {
    const std::string prefix = prefixes.back();
    prefixes.pop_back();
    ASSIGN_OR_RETURN(const std::string names, AskGit(absl::StrCat(directory, "/", prefix)));
    for (const absl::string_view name : absl::StrSplit(names, '\0', absl::SkipEmpty())) {
      const std::string path = absl::StrCat(prefix, absl::StripSuffix(name, "/"));
      const std::filesystem::path whole = absl::StrCat(directory, "/", path);
      std::error_code error;
      const std::filesystem::file_status status = std::filesystem::symlink_status(whole, error);
      if (is_regular_file(status) || is_symlink(status)) {
        found.insert(path);
      } else if (is_directory(status) && IsRepository(whole)) {
        prefixes.push_back(path + "/");
      } else if (error && status.type() != std::filesystem::file_type::not_found) {
        return absl::InvalidArgumentError(
            absl::StrCat("cannot read ", path, ": ", error.message()));
      }
    }
  }
  return std::vector<std::string>(found.begin(), found.end());
}

}  // namespace slipway::cli
