#include "services/submitter/provisioning/directories.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway::submitter::provisioning {
namespace {

constexpr int kDirectoryFlags = O_RDONLY | O_DIRECTORY;

absl::StatusOr<FileDescriptor> Descend(int top, const std::string& path, IfMissing if_missing,
                                       mode_t mode) {
  ASSIGN_OR_RETURN(FileDescriptor reached, OpenBeneath(top, ".", kDirectoryFlags));
  std::string so_far;
  for (const absl::string_view part : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    absl::StrAppend(&so_far, so_far.empty() ? "" : "/", part);
    bool made = false;
    if (if_missing == IfMissing::kMake) {
      made = mkdirat(reached.get(), std::string(part).c_str(), mode) == 0;
      if (!made && errno != EEXIST) return FileError("make the directory", so_far);
    }
    ASSIGN_OR_RETURN(reached, OpenBeneath(top, so_far, kDirectoryFlags));
    if (made && fchmod(reached.get(), mode) != 0) return FileError("set the mode of", so_far);
  }
  return reached;
}

}  // namespace

absl::StatusOr<FileDescriptor> OpenBeneath(int directory, const std::string& path, int flags) {
  open_how how{.flags = static_cast<uint64_t>(flags | O_CLOEXEC),
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  FileDescriptor file(
      static_cast<int>(syscall(SYS_openat2, directory, path.c_str(), &how, sizeof(how))));
  if (file.valid()) return file;
  if (errno != EXDEV) return FileError("open", path);
  return absl::PermissionDeniedError(
      absl::StrCat("\"", path, "\" leads out of its area, or through a link to an absolute path"));
}

absl::StatusOr<FileDescriptor> OpenDirectory(const Storage& storage, const Directory& directory,
                                             IfMissing if_missing) {
  const FileDescriptor root(open(storage.local_path.c_str(), kDirectoryFlags | O_CLOEXEC));
  struct stat about = {};
  if (!root.valid() || fstat(root.get(), &about) != 0) return FileError("open", storage.local_path);
  const mode_t mode = about.st_mode & ALLPERMS;
  // Only the admin can make an area a link, such as data to another disk, and that may lead
  // anywhere.
  FileDescriptor area(openat(root.get(), directory.area.c_str(), kDirectoryFlags | O_CLOEXEC));
  if (!area.valid()) {
    ASSIGN_OR_RETURN(area, Descend(root.get(), directory.area, if_missing, mode));
  }
  return Descend(area.get(), directory.path, if_missing, mode);
}

}  // namespace slipway::submitter::provisioning
