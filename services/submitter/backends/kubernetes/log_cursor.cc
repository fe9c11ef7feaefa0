#include "services/submitter/backends/kubernetes/log_cursor.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "services/submitter/backends/kubernetes/render/launcher.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr size_t kMaxStampBytes = 40;

}  // namespace

std::string LogCursor::Rewind() {
  read_ = {};
  state_ = State::kInStamp;
  stamp_.clear();
  held_.clear();
  if (passed_.time == absl::InfinitePast()) return "";
  // Standard output and error are stamped apart, so a line may be a little older than the one
  // before it. The second's margin keeps such a line in the stream, where it has been counted.
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", passed_.time - absl::Seconds(1),
                          absl::UTCTimeZone());
}

void LogCursor::Read(absl::string_view bytes, Output output) {
  while (!bytes.empty()) {
    if (state_ == State::kInStamp) {
      ReadStamp(bytes);
      continue;
    }
    const size_t line_feed = bytes.find('\n');
    const size_t length = line_feed == absl::string_view::npos ? bytes.size() : line_feed + 1;
    if (state_ == State::kInOutput) Unmark(bytes.substr(0, length), output);
    if (line_feed != absl::string_view::npos) state_ = State::kInStamp;
    bytes.remove_prefix(length);
  }
}

void LogCursor::ReadStamp(absl::string_view& bytes) {
  const size_t length = std::min(bytes.find_first_of(" \n"), bytes.size());
  stamp_.append(bytes.data(), std::min(length, kMaxStampBytes + 1 - stamp_.size()));
  bytes.remove_prefix(length);
  if (bytes.empty()) return;

  absl::Time time;
  if (bytes.front() == ' ' && absl::ParseTime(absl::RFC3339_full, stamp_, &time, nullptr)) {
    if (time > read_.time) read_ = {time, 0};
    state_ = State::kInOutput;
    bytes.remove_prefix(1);
  } else {
    // The kubelet writes its own errors into the stream, with no stamp.
    state_ = State::kInNotice;
  }
  stamp_.clear();
}

void LogCursor::Unmark(absl::string_view bytes, Output output) {
  std::string joined;
  if (!held_.empty()) bytes = joined = absl::StrCat(std::exchange(held_, ""), bytes);
  at_mark_ = false;
  if (bytes.back() == '\n') {
    absl::string_view line = bytes.substr(0, bytes.size() - 1);
    at_mark_ = absl::ConsumeSuffix(&line, kFlushMark);
    if (at_mark_) bytes = line;
  } else {
    size_t length = kFlushMark.size();
    while (!absl::EndsWith(bytes, kFlushMark.substr(0, length))) --length;
    held_ = std::string(bytes.substr(bytes.size() - length));
    bytes.remove_suffix(length);
  }
  if (!bytes.empty()) Pass(bytes, output);
}

void LogCursor::Pass(absl::string_view bytes, Output output) {
  const uint64_t before = read_.bytes_at_time;
  read_.bytes_at_time += bytes.size();
  if (read_.time < passed_.time) return;
  if (read_.time == passed_.time) {
    if (read_.bytes_at_time <= passed_.bytes_at_time) return;
    bytes.remove_prefix(passed_.bytes_at_time - before);
  }
  passed_ = read_;
  output(read_.time, bytes);
}

}  // namespace slipway::submitter::kubernetes
