#include "services/submitter/logs/curve_recorder.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {
namespace {

// It need not begin its line: a progress bar or a logger's prefix may stand before it.
constexpr absl::string_view kMarker = "slipway-metrics {";

std::string PathIn(const std::string& directory) { return directory + "/curves.v1"; }

// Returns the size of the file.
absl::StatusOr<int64_t> Write(const std::string& path, int flags, absl::string_view bytes) {
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600));
  if (!file.valid()) return FileError("write", path);
  RETURN_IF_ERROR(WriteAll(file.get(), bytes));
  return lseek(file.get(), 0, SEEK_CUR);
}

}  // namespace

absl::Status CurveRecorder::Scan(absl::string_view output) {
  std::string lines;
  while (const void* marker =
             memmem(output.data(), output.size(), kMarker.data(), kMarker.size())) {
    output.remove_prefix(static_cast<const char*>(marker) - output.data() + kMarker.size() - 1);
    const absl::string_view json = output.substr(0, output.find('\n'));
    absl::StrAppend(&lines, "=", json, "\n");
    output.remove_prefix(json.size());
  }
  if (lines.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int64_t size, Write(PathIn(directory_), O_APPEND, lines));
  return size < compact_at_ ? absl::OkStatus() : Compact();
}

absl::Status CurveRecorder::Compact() {
  ASSIGN_OR_RETURN(Curves curves, ReadCurves(directory_));
  curves.Thin();
  std::string bytes;
  for (const std::string& warning : curves.warnings()) absl::StrAppend(&bytes, "!", warning, "\n");
  for (const std::string& line : curves.ToLines()) absl::StrAppend(&bytes, "=", line, "\n");
  const std::string path = PathIn(directory_);
  const std::string draft = path + ".draft";
  ASSIGN_OR_RETURN(const int64_t size, Write(draft, O_TRUNC, bytes));
  compact_at_ = std::max(compact_at_, 2 * size);
  if (std::rename(draft.c_str(), path.c_str()) != 0) return FileError("replace", path);
  return absl::OkStatus();
}

absl::StatusOr<Curves> ReadCurves(const std::string& log_directory) {
  Curves curves;
  const absl::StatusOr<std::string> bytes = ReadFile(PathIn(log_directory));
  if (absl::IsNotFound(bytes.status())) return curves;
  RETURN_IF_ERROR(bytes.status());
  // A line with no line feed is still being written.
  const absl::string_view whole(bytes->data(), bytes->rfind('\n') + 1);
  for (absl::string_view line : absl::StrSplit(whole, '\n')) {
    if (absl::ConsumePrefix(&line, "=")) {
      curves.AddLine(line);
    } else if (absl::ConsumePrefix(&line, "!")) {
      curves.Warn(std::string(line));
    }
  }
  return curves;
}

}  // namespace slipway::submitter
