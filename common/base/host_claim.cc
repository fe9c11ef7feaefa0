#include "common/base/host_claim.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway {
namespace {

constexpr char kHostLink[] = "host";

// Empty if there is none.
absl::StatusOr<std::string> HolderOf(const std::string& data_dir) {
  // Opening the directory makes NFS forget what it knew of the link.
  const FileDescriptor directory(open(data_dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory.valid()) return std::string();
  std::array<char, HOST_NAME_MAX + 1> name;
  const ssize_t size = readlinkat(directory.get(), kHostLink, name.data(), name.size());
  if (size >= 0) return std::string(name.data(), size);
  if (errno == ENOENT) return std::string();
  return FileError("read", absl::StrCat(data_dir, "/", kHostLink));
}

}  // namespace

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name = {};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

absl::Status HostClaim::RequireNoOtherHost(const std::string& data_dir) {
  ASSIGN_OR_RETURN(const std::string holder, HolderOf(data_dir));
  if (holder.empty() || holder == HostName()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      data_dir, " belongs to a server on ", holder, "; work there, or run `slipway server stop` ",
      "there first. Only if ", holder, " is down for good, remove ", data_dir, "/", kHostLink));
}

absl::StatusOr<HostClaim> HostClaim::Take(const std::string& data_dir) {
  RETURN_IF_ERROR(RequireNoOtherHost(data_dir));
  // Or a process that loses on this machine would remove the winner's link as it exits.
  ASSIGN_OR_RETURN(FileDescriptor lock, LockDirectory(data_dir));
  std::string path = absl::StrCat(data_dir, "/", kHostLink);
  if (symlink(HostName().c_str(), path.c_str()) != 0) {
    if (errno != EEXIST) return FileError("create", path);
    ASSIGN_OR_RETURN(const std::string holder, HolderOf(data_dir));
    if (holder != HostName()) {
      RETURN_IF_ERROR(RequireNoOtherHost(data_dir));
      return absl::UnavailableError(path + " has just changed hands; try again");
    }
  }
  return HostClaim(std::move(path), std::move(lock));
}

HostClaim::~HostClaim() {
  if (lock_.valid()) unlink(path_.c_str());
}

}  // namespace slipway
