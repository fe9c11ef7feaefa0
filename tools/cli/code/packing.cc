#include "tools/cli/code/packing.h"

#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "common/spec/snapshot.h"
#include "tools/cli/code/script.h"

namespace slipway::cli {
namespace {

// The limit on a file's size stops it as soon as the archive is too large.
constexpr char kPackScript[] = R"sh(set -eu
cd "$1"
unset TAR_OPTIONS GZIP
ulimit -c 0
ulimit -f "$2"
tar --create --file=- --use-compress-program='gzip --no-name' --format=gnu --mtime=@0 --owner=0 \
  --group=0 --numeric-owner --mode=a-st,u=rwX,go=rX --hard-dereference --no-recursion --null \
  --files-from=- >&3
)sh";

struct CodeSizes {
  int64_t total = 0;
  int64_t most = -1;
  std::string largest;

  absl::Status Excess(const std::string& what) const {
    return absl::InvalidArgumentError(
        absl::StrCat("it holds ", what, "; the largest file is ", largest, ", with ", most,
                     " bytes. Name data, models and environments in .gitignore"));
  }
};

CodeSizes MeasureCode(const std::string& directory, const std::vector<std::string>& paths) {
  CodeSizes sizes;
  for (const std::string& path : paths) {
    struct stat about = {};
    lstat(absl::StrCat(directory, "/", path).c_str(), &about);
    sizes.total += about.st_size;
    if (about.st_size <= sizes.most) continue;
    sizes.most = about.st_size;
    sizes.largest = path;
  }
  return sizes;
}

}  // namespace

absl::StatusOr<std::string> PackCode(const std::string& directory,
                                     const std::vector<std::string>& paths) {
  const CodeSizes sizes = MeasureCode(directory, paths);
  if (std::ssize(paths) > kMaxSnapshotEntries) {
    return sizes.Excess(absl::StrCat("more than ", kMaxSnapshotEntries, " files"));
  }
  if (sizes.total > kMaxUnpackedSnapshotBytes) {
    return sizes.Excess(absl::StrCat("more than ", kMaxUnpackedSnapshotBytes >> 20, " MiB"));
  }
  const std::string blocks = absl::StrCat(kMaxSnapshotBytes / 512 + 1);
  const std::string names = absl::StrJoin(paths, absl::string_view("\0", 1));
  ASSIGN_OR_RETURN(ScriptResult packed, RunScript(kPackScript, {directory, blocks}, names));
  if (std::ssize(packed.product) > kMaxSnapshotBytes) {
    return sizes.Excess(absl::StrCat("more than ", kMaxSnapshotBytes >> 20, " MiB, compressed"));
  }
  if (!packed.status.ok()) {
    return absl::InvalidArgumentError(packed.words + "; name what is not code in .gitignore");
  }
  return std::move(packed.product);
}

}  // namespace slipway::cli
