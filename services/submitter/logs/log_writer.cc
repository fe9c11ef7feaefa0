#include "services/submitter/logs/log_writer.h"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/logs/log_format.h"

namespace slipway::submitter {
namespace {

// A full log discards one of so many parts at a time.
constexpr uint64_t kSegments = 4;
constexpr size_t kMaxQueued = 256 << 10;

// The length of `bytes` without a UTF-8 character that its end cuts short.
size_t WholeCharacters(absl::string_view bytes) {
  for (size_t back = 1; back <= std::min<size_t>(3, bytes.size()); ++back) {
    const size_t ones = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - back]));
    if (ones != 1) return ones > back ? bytes.size() - back : bytes.size();
  }
  return bytes.size();
}

}  // namespace

LogWriter::LogWriter(std::string directory, int64_t max_bytes)
    : directory_(std::move(directory)),
      max_bytes_(std::max(max_bytes, kSmallestCap)),
      segment_bytes_(max_bytes_ / kSegments),
      max_text_(std::min(kMaxRecordText, segment_bytes_ - kRecordOverhead)) {}

absl::StatusOr<LogWriter> LogWriter::Open(const std::string& directory, int64_t max_bytes) {
  RETURN_IF_ERROR(MakeDirectories(directory));
  LogWriter writer(directory, max_bytes);
  RETURN_IF_ERROR(writer.Resume());
  return writer;
}

absl::Status LogWriter::Resume() {
  for (const uint64_t segment : ListSegments(directory_)) segments_.push_back(segment);
  if (segments_.empty()) return absl::OkStatus();
  end_ = segments_.back();
  RETURN_IF_ERROR(VisitBackwards(directory_, [this](const LogRecord& record, uint64_t end) {
    const absl::Time time = absl::FromUnixNanos(record.unix_nanos);
    if (progress_.time != absl::InfinitePast() && time != progress_.time) return false;
    end_ = std::max(end_, end);
    progress_.time = time;
    progress_.bytes_at_time += record.text.size() + (record.partial ? 0 : 1);
    return true;
  }));
  const std::string path = SegmentPath(directory_, segments_.back());
  file_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file_.valid()) return FileError("open", path);
  // Truncating to the same length would pass for fresh output.
  const auto whole = static_cast<off_t>(end_ - segments_.back());
  if (lseek(file_.get(), 0, SEEK_END) != whole && ftruncate(file_.get(), whole) != 0) {
    return FileError("repair", path);
  }
  return absl::OkStatus();
}

absl::Status LogWriter::Append(absl::Time time, absl::string_view bytes) {
  const int64_t nanos = absl::ToUnixNanos(time);
  while (!bytes.empty()) {
    if (unfinished_.empty()) unfinished_nanos_ = nanos;
    // One byte more than fits tells a line that just fits from one that goes on.
    const absl::string_view window = bytes.substr(0, max_text_ - unfinished_.size() + 1);
    const absl::string_view text = window.substr(0, window.find('\n'));
    const bool ends_line = text.size() < window.size();
    bytes.remove_prefix(text.size() + (ends_line ? 1 : 0));
    if (ends_line && unfinished_.empty()) {
      AppendRecord({nanos, text}, queued_);
    } else {
      unfinished_.append(text.data(), text.size());
      if (ends_line) Queue(unfinished_.size(), /*partial=*/false);
      if (unfinished_.size() > max_text_) {
        Queue(WholeCharacters({unfinished_.data(), max_text_}), /*partial=*/true);
      }
    }
  }
  return queued_.size() >= kMaxQueued ? Flush() : absl::OkStatus();
}

void LogWriter::Queue(size_t length, bool partial) {
  if (partial && length == 0) return;
  AppendRecord({unfinished_nanos_, {unfinished_.data(), length}, partial}, queued_);
  unfinished_.erase(0, length);
}

absl::Status LogWriter::Flush() {
  absl::Status status = curves_.Scan(queued_);
  status.Update(Write(queued_));
  queued_.clear();
  return status;
}

absl::Status LogWriter::FlushPartial() {
  Queue(WholeCharacters(unfinished_), /*partial=*/true);
  return Flush();
}

absl::Status LogWriter::Finish() {
  Queue(unfinished_.size(), /*partial=*/true);
  return Flush();
}

absl::Status LogWriter::Write(absl::string_view records) {
  while (!records.empty()) {
    const uint64_t used = file_.valid() ? end_ - segments_.back() : segment_bytes_;
    absl::string_view fitting = records.substr(0, segment_bytes_ - std::min(used, segment_bytes_));
    fitting = fitting.substr(0, fitting.rfind('\n') + 1);
    if (fitting.empty()) {
      RETURN_IF_ERROR(StartSegment());
      continue;
    }
    if (absl::Status status = WriteAll(file_.get(), fitting); !status.ok()) {
      // Followers may have read the whole records among those written, so they stay.
      fitting = fitting.substr(0, lseek(file_.get(), 0, SEEK_END) - used);
      const size_t kept = fitting.rfind('\n') + 1;
      end_ += kept;
      if (ftruncate(file_.get(), static_cast<off_t>(used + kept)) != 0) file_ = FileDescriptor();
      return status;
    }
    end_ += fitting.size();
    records.remove_prefix(fitting.size());
  }
  return absl::OkStatus();
}

absl::Status LogWriter::StartSegment() {
  while (segments_.size() > 1 && end_ - segments_.front() + segment_bytes_ > max_bytes_) {
    unlink(SegmentPath(directory_, segments_.front()).c_str());
    segments_.pop_front();
  }
  const std::string path = SegmentPath(directory_, end_);
  file_ =
      FileDescriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file_.valid()) return FileError("create", path);
  if (segments_.empty() || segments_.back() != end_) segments_.push_back(end_);
  return absl::OkStatus();
}

}  // namespace slipway::submitter
