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

// Only git knows all of its rules. Outside a repository, it is lent an empty one. In a hook, git's
// variables would name another top, and so hide some .gitignore files.
constexpr char kListScript[] = R"sh(set -eu
cd "$1"
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX
if [ -z "$2" ]; then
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

// Empty if it is in none.
std::string RepositoryOf(std::filesystem::path directory) {
  while (!IsRepository(directory) && directory.has_relative_path()) {
    directory = directory.parent_path();
  }
  return IsRepository(directory) ? directory.string() : "";
}

class CodeLister {
 public:
  explicit CodeLister(std::filesystem::path top) : top_(std::move(top)) {}

  absl::StatusOr<CodeListing> List() {
    while (!prefixes_.empty()) {
      const std::string prefix = prefixes_.back();
      prefixes_.pop_back();
      const std::string directory = top_ / prefix;
      ASSIGN_OR_RETURN(const ScriptResult git,
                       RunScript(kListScript, {directory, RepositoryOf(directory)}));
      RETURN_IF_ERROR(git.status);
      if (!git.words.empty()) gaps_.push_back("git says: " + git.words);
      for (const absl::string_view name : absl::StrSplit(git.product, '\0', absl::SkipEmpty())) {
        RETURN_IF_ERROR(Take(absl::StrCat(prefix, absl::StripSuffix(name, "/"))));
      }
    }
    if (!found_.empty()) return CodeListing{{found_.begin(), found_.end()}, gaps_};
    const std::string repository = RepositoryOf(top_);
    return absl::InvalidArgumentError(
        absl::StrCat("it holds no file that git would not ignore",
                     repository.empty() ? "" : ", by the rules of the repository ", repository));
  }

 private:
  absl::Status Take(const std::string& path) {
    const std::filesystem::path whole = top_ / path;
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::symlink_status(whole, error);
    if (status.type() == std::filesystem::file_type::not_found) return absl::OkStatus();
    if (error) {
      return absl::InvalidArgumentError(absl::StrCat("cannot read ", path, ": ", error.message()));
    }
    // The index may still list what was in a directory that a link has replaced.
    if (canonical(whole.parent_path(), error) != whole.parent_path()) return absl::OkStatus();
    if (is_regular_file(status) || is_symlink(status)) found_.insert(path);
    if (is_symlink(status)) {
      const std::filesystem::path target = read_symlink(whole, error);
      const auto reached = (std::filesystem::path(path).parent_path() / target).lexically_normal();
      if (target.is_absolute() || *reached.begin() == "..") {
        gaps_.push_back(absl::StrCat(path, " is sent as a link, without ", target.string()));
      }
    } else if (is_directory(status) && IsRepository(whole)) {
      prefixes_.push_back(path + "/");
    } else if (is_directory(status) && is_empty(whole, error)) {
      gaps_.push_back(absl::StrCat("the submodule ", path, " is not checked out"));
    }
    return absl::OkStatus();
  }

  const std::filesystem::path top_;
  // Repositories that are still to be listed.
  std::vector<std::string> prefixes_ = {""};
  std::set<std::string> found_;
  std::vector<std::string> gaps_;
};

}  // namespace

absl::StatusOr<CodeListing> ListCode(const std::string& directory) {
  return CodeLister(directory).List();
}

}  // namespace slipway::cli
