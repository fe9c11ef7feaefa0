#include "common/base/replace_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway {

absl::Status ReplaceFile(const std::string& path, absl::string_view bytes, mode_t mode) {
  if (const auto old = ReadFile(path); old.ok() && *old == bytes) return absl::OkStatus();
  const std::string draft = path + ".draft";
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file.valid()) return FileError("create", draft);
  RETURN_IF_ERROR(WriteAll(file.get(), bytes));
  if (fsync(file.get()) != 0) return FileError("write", draft);
  if (std::rename(draft.c_str(), path.c_str()) != 0) return FileError("replace", path);
  return absl::OkStatus();
}

}  // namespace slipway
