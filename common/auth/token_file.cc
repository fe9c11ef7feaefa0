#include "common/auth/token_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace slipway {

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  ASSIGN_OR_RETURN(std::string token, ReadFile(path));
  if (token.starts_with("\xEF\xBB\xBF")) token.erase(0, 3);
  absl::StripAsciiWhitespace(&token);
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, " must hold one word of printable ASCII, the token"));
  }
  return token;
}

absl::StatusOr<std::string> ReadOrCreateToken(const std::string& path) {
  if (auto token = ReadToken(path); !absl::IsNotFound(token.status())) return token;
  std::string draft = path + ".XXXXXX";
  const FileDescriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.valid()) return FileError("create", path);
  const absl::Cleanup remove_draft = [&draft] { unlink(draft.c_str()); };
  RETURN_IF_ERROR(WriteAll(file.get(), RandomName(52) + "\n"));
  if (fsync(file.get()) != 0 || (link(draft.c_str(), path.c_str()) != 0 && errno != EEXIST)) {
    return FileError("create", path);
  }
  return ReadToken(path);
}

}  // namespace slipway
