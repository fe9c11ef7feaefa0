#include "services/submitter/provisioning/job_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/provisioning/code_files.h"
#include "services/submitter/provisioning/directories.h"

namespace slipway::submitter::provisioning {
namespace {

constexpr int kMaxPageSize = 1000;
constexpr size_t kPieceBytes = 256 << 10;

// By path. A directory's ends in a slash, which sorts it among the files as its contents will be.
std::map<std::string, struct stat> Entries(int top, const std::string& prefix) {
  std::map<std::string, struct stat> entries;
  const auto directory = OpenBeneath(top, prefix.empty() ? "." : prefix, O_RDONLY | O_DIRECTORY);
  if (!directory.ok()) return entries;  // The job has removed it meanwhile, or closed it to others.
  for (const std::string& name : ListDirectory(absl::StrCat("/proc/self/fd/", directory->get()))) {
    struct stat about = {};
    if (!IsUtf8(name) ||
        fstatat(directory->get(), name.c_str(), &about, AT_SYMLINK_NOFOLLOW) != 0) {
      continue;
    }
    if (S_ISREG(about.st_mode)) entries.emplace(prefix + name, about);
    if (S_ISDIR(about.st_mode)) entries.emplace(absl::StrCat(prefix, name, "/"), about);
  }
  return entries;
}

// Adds the files under `prefix` that come after `after`, until there are `limit`.
void Walk(int top, const CodeFiles& code, const std::string& prefix, const std::string& after,
          int limit, v1::ListOutputsResponse& page) {
  for (const auto& [path, about] : Entries(top, prefix)) {
    if (page.outputs_size() >= limit) return;
    if (S_ISDIR(about.st_mode)) {
      if (code.IsBookkeeping(path)) continue;
      if (path > after || absl::StartsWith(after, path)) Walk(top, code, path, after, limit, page);
    } else if (path > after && !code.IsUnchanged(path, about)) {
      v1::Output& output = *page.add_outputs();
      output.set_path(path);
      output.set_size(about.st_size);
      *output.mutable_update_time() = ToProto(absl::TimeFromTimespec(about.st_mtim));
    }
  }
}

}  // namespace

absl::StatusOr<v1::ListOutputsResponse> ListJobFiles(int directory,
                                                     const v1::ListOutputsRequest& request) {
  if (request.page_size() < 0) return BadRequest("pageSize", "is negative");
  std::string after;
  if (!absl::WebSafeBase64Unescape(request.page_token(), &after)) {
    return BadRequest("pageToken", "it is not the nextPageToken of a list of outputs");
  }
  const int size =
      request.page_size() == 0 ? kMaxPageSize : std::min(request.page_size(), kMaxPageSize);
  v1::ListOutputsResponse page;
  Walk(directory, CodeFiles(directory), "", after, size + 1, page);
  if (page.outputs_size() > size) {
    page.mutable_outputs()->RemoveLast();
    page.set_next_page_token(absl::WebSafeBase64Escape(page.outputs().rbegin()->path()));
  }
  return page;
}

absl::StatusOr<std::string> ReadJobFile(int directory, const std::string& path, int64_t offset) {
  if (path.empty() || absl::StrContains(path, '\0')) {
    return BadRequest("path", "must be the path of one of the outputs");
  }
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  ASSIGN_OR_RETURN(const FileDescriptor file, OpenBeneath(directory, path, O_RDONLY | O_NONBLOCK));
  if (struct stat about = {}; fstat(file.get(), &about) != 0 || !S_ISREG(about.st_mode)) {
    return BadRequest("path", absl::StrCat("\"", path, "\" is not a regular file"));
  }
  std::string piece(kPieceBytes, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(pread(file.get(), piece.data(), piece.size(), offset));
  if (count < 0) return FileError("read", path);
  piece.resize(count);
  return piece;
}

}  // namespace slipway::submitter::provisioning
