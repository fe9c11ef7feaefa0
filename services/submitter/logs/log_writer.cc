#include "services/submitter/logs/log_writer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "common/base/disk.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/logs/log_format.h"

namespace slipway::submitter {
namespace {

// A full log discards one of so many parts at a time.
constexpr uint64_t kSegments = 4;
constexpr size_t kMaxQueued = 256 << 10;
// So much of a log's start, and of its end, is stored even when the disk is low.
constexpr size_t kEssentialBytes = 64 << 10;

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
  last_output_ = time;
  curves_.Scan(bytes);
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

absl::Status LogWriter::Flush() { return WriteQueued(/*is_end=*/false); }

absl::Status LogWriter::FlushPartial() {
  Queue(WholeCharacters(unfinished_), /*partial=*/true);
  return Flush();
}

absl::Status LogWriter::Finish() {
  Queue(unfinished_.size(), /*partial=*/true);
  curves_.Scan("\n");
  absl::Status status = WriteQueued(/*is_end=*/true);
  LoseAllBut(0);
  status.Update(MarkLoss());
  return status;
}

absl::Status LogWriter::WriteQueued(bool is_end) {
  if (queued_.empty() && !is_end) return absl::OkStatus();
  const DiskSpace disk = DiskSpace::Of(directory_);
  const bool has_some_room = disk.available >= disk.Margin() / 2;
  absl::Status curves = has_some_room ? curves_.Flush() : absl::OkStatus();
  if (queued_.empty()) return curves;
  const bool is_essential = is_end || (lost_ == 0 && end_ < kEssentialBytes);
  absl::Status status = !disk.IsLow() || (is_essential && has_some_room)
                            ? MarkLoss()
                            : absl::ResourceExhaustedError("the disk of the logs is full");
  absl::string_view records = queued_;
  if (status.ok()) status = Write(records);
  queued_.erase(0, queued_.size() - records.size());
  blocked_ = !status.ok();
  if (!blocked_) return curves;
  LoseAllBut(kEssentialBytes);
  // The time of the last segment shows that the job is not silent.
  if (!file_.valid()) StartSegment().IgnoreError();
  const timespec times[] = {{.tv_nsec = UTIME_OMIT}, absl::ToTimespec(last_output_)};
  futimens(file_.get(), times);
  return status;
}

void LogWriter::LoseAllBut(size_t bytes) {
  if (queued_.size() <= bytes) return;
  const size_t lost = queued_.find('\n', queued_.size() - bytes - 1) + 1;
  queued_.erase(0, lost);
  lost_ += lost;
  has_lost_ = true;
}

// It takes only empty files, which a full disk still has room for.
absl::Status LogWriter::MarkLoss() {
  if (lost_ == 0) return absl::OkStatus();
  const std::string path = LossMarkPath(directory_, end_ + lost_);
  const FileDescriptor mark(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!mark.valid()) return FileError("create", path);
  end_ += std::exchange(lost_, 0);
  return StartSegment();
}

absl::Status LogWriter::Write(absl::string_view& records) {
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
      records.remove_prefix(kept);
      if (ftruncate(file_.get(), static_cast<off_t>(used + kept)) != 0) file_ = FileDescriptor();
      return status;
    }
    end_ += fitting.size();
    records.remove_prefix(fitting.size());
  }
  return absl::OkStatus();
}

absl::Status LogWriter::StartSegment() {
  // Gaps make some segments short, so their sizes count and not their number.
  const auto size_of = [this](uint64_t segment) {
    struct stat about = {};
    stat(SegmentPath(directory_, segment).c_str(), &about);
    return static_cast<uint64_t>(about.st_size);
  };
  uint64_t stored = 0;
  for (const uint64_t segment : segments_) stored += size_of(segment);
  while (segments_.size() > 2 && stored + segment_bytes_ > max_bytes_) {
    stored -= size_of(segments_[1]);
    unlink(SegmentPath(directory_, segments_[1]).c_str());
    unlink(LossMarkPath(directory_, segments_[1]).c_str());
    segments_.erase(segments_.begin() + 1);
  }
  const std::string path = SegmentPath(directory_, end_);
  file_ =
      FileDescriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file_.valid()) return FileError("create", path);
  if (segments_.empty() || segments_.back() != end_) segments_.push_back(end_);
  return absl::OkStatus();
}

}  // namespace slipway::submitter
