#include "services/submitter/logs/curve_recorder.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {
namespace {

// It need not begin its line: a progress bar or a logger's prefix may stand before it.
constexpr absl::string_view kMarker = "slipway-metrics {";

constexpr size_t kLongestMetricLine = 256 << 10;
constexpr size_t kMaxUnstoredBytes = 4 << 20;

std::string PathIn(const std::string& directory) { return directory + "/curves.v1"; }

// Returns the size of the file.
absl::StatusOr<int64_t> Write(const std::string& path, int flags, absl::string_view bytes) {
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600));
  if (!file.valid()) return FileError("write", path);
  RETURN_IF_ERROR(WriteAll(file.get(), bytes));
  return lseek(file.get(), 0, SEEK_CUR);
}

}  // namespace

void CurveRecorder::Scan(absl::string_view output) {
  constexpr size_t kOverlap = kMarker.size() - 1;
  while (!output.empty()) {
    if (in_line_) {
      const absl::string_view rest = output.substr(0, output.find('\n'));
      absl::StrAppend(&unfinished_, rest.substr(0, kLongestMetricLine + 1 - unfinished_.size()));
      output.remove_prefix(rest.size());
      if (!output.empty()) EndLine();
      continue;
    }
    const std::string joint = absl::StrCat(unfinished_, output.substr(0, kOverlap));
    if (const size_t across = joint.find(kMarker.data()); across != std::string::npos) {
      output.remove_prefix(across + kOverlap - unfinished_.size());
    } else if (const void* marker =
                   memmem(output.data(), output.size(), kMarker.data(), kMarker.size())) {
      output.remove_prefix(static_cast<const char*>(marker) - output.data() + kOverlap);
    } else {
      const absl::string_view seen = output.size() < kOverlap ? joint : output;
      unfinished_ = std::string(seen.substr(seen.size() - std::min(seen.size(), kOverlap)));
      return;
    }
    unfinished_.clear();
    in_line_ = true;
  }
}

void CurveRecorder::EndLine() {
  constexpr absl::string_view kLost = "!lines were lost to a full or failing disk\n";
  if (unstored_.size() > kMaxUnstoredBytes) {
    if (!absl::EndsWith(unstored_, kLost)) absl::StrAppend(&unstored_, kLost);
  } else if (unfinished_.size() > kLongestMetricLine) {
    absl::StrAppend(&unstored_, "!a line was left out: it is longer than ",
                    kLongestMetricLine >> 10, " KiB\n");
  } else {
    absl::StrAppend(&unstored_, "=", unfinished_, "\n");
  }
  unfinished_.clear();
  in_line_ = false;
}

absl::Status CurveRecorder::Flush() {
  if (unstored_.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int64_t size, Write(PathIn(directory_), O_APPEND, unstored_));
  unstored_.clear();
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
