#include "common/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"

namespace slipway {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

absl::Status FileError(absl::string_view action, absl::string_view path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path));
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return FileError("read", path);
  std::string bytes;
  std::array<char, 16384> buffer;
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()));
    if (count < 0) return FileError("read", path);
    if (count == 0) return bytes;
    bytes.append(buffer.data(), count);
  }
}

absl::Status WriteAll(int descriptor, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot write");
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status MakeDirectories(const std::string& path) {
  if (mkdir(path.c_str(), 0700) == 0) return absl::OkStatus();
  std::error_code error;
  if (std::filesystem::create_directories(path, error)) {
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  }
  return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot make the directory ", path));
}

absl::StatusOr<FileDescriptor> LockDirectory(const std::string& path) {
  RETURN_IF_ERROR(MakeDirectories(path));
  // An open file description lock would be inherited for the moment between a fork and its exec,
  // and so could outlive a killed owner. A process's own lock is not inherited.
  const std::string lock_path = path + "/lock";
  FileDescriptor file(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file.valid()) return FileError("open", lock_path);
  if (lockf(file.get(), F_TLOCK, 0) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) return FileError("lock", lock_path);
  return absl::FailedPreconditionError(absl::StrCat(
      path, " is in use by another Slipway process; stop that one, or give another --data-dir"));
}

std::string DefaultDataDirectory() {
  if (std::string chosen = Variable("SLIPWAY_HOME"); !chosen.empty()) return chosen;
  if (const std::string xdg = Variable("XDG_DATA_HOME"); !xdg.empty()) return xdg + "/slipway";
  return Variable("HOME") + "/.local/share/slipway";
}

}  // namespace slipway
