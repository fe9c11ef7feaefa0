#include "services/submitter/logs/log_reader.h"

#include <algorithm>

#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/logs/log_format.h"

namespace slipway::submitter {
namespace {

constexpr size_t kBatchBytes = 128 << 10;
constexpr size_t kLongestTailLine = 64 << 10;
constexpr size_t kLongestStatusLine = 400;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

void FillLine(const LogRecord& record, v1::LogLine& line) {
  line.mutable_time()->set_seconds(record.unix_nanos / kNanosPerSecond);
  line.mutable_time()->set_nanos(static_cast<int32_t>(record.unix_nanos % kNanosPerSecond));
  line.set_partial(record.partial);
  if (IsUtf8(record.text)) {
    line.set_text(record.text.data(), record.text.size());
  } else {
    line.set_text(ToUtf8(record.text));
    line.set_raw(record.text.data(), record.text.size());
  }
}

bool HasOutput(const v1::StreamLogsResponse& batch) {
  return !batch.lines().empty() || !batch.output().empty();
}

}  // namespace

absl::StatusOr<uint64_t> LogReader::FindTail(int lines) const {
  uint64_t offset = 0;
  size_t line_bytes = 0;
  RETURN_IF_ERROR(VisitBackwards(directory_, [&](const LogRecord& record, uint64_t end) {
    const bool ends_a_line = line_bytes == 0 || !record.partial || line_bytes >= kLongestTailLine;
    if (ends_a_line && lines-- == 0) {
      offset = end;
      return false;
    }
    line_bytes = (ends_a_line ? 0 : line_bytes) + record.text.size() + kRecordOverhead;
    return true;
  }));
  return offset;
}

absl::Status LogReader::SeekToTail(int lines) {
  ASSIGN_OR_RETURN(offset_, FindTail(lines));
  return absl::OkStatus();
}

absl::Status LogReader::StopAtPresentEnd() {
  ASSIGN_OR_RETURN(limit_, FindTail(0));
  return absl::OkStatus();
}

absl::StatusOr<bool> LogReader::Read(v1::StreamLogsResponse& batch) {
  while (offset_ < limit_ && !HasOutput(batch)) {
    // Listed before reading: a segment that has a successor is complete.
    const std::vector<uint64_t> segments = ListSegments(directory_);
    const auto next = std::ranges::upper_bound(segments, offset_);
    if (next != segments.begin()) {
      const uint64_t segment = *std::prev(next);
      const absl::StatusOr<std::string> bytes = ReadSegment(
          directory_, segment, offset_ - segment, std::min(kBatchBytes, limit_ - offset_));
      if (!bytes.ok() && !absl::IsNotFound(bytes.status())) return bytes.status();
      const uint64_t before = offset_;
      if (bytes.ok()) AddLines(*bytes, batch);
      if (offset_ > before) continue;
    }
    if (next == segments.end()) break;
    batch.set_dropped_bytes(batch.dropped_bytes() + *next - offset_);
    offset_ = *next;
  }
  if (!HasOutput(batch) && batch.dropped_bytes() == 0) return false;
  batch.set_offset(offset_);
  return true;
}

void LogReader::AddLines(absl::string_view records, v1::StreamLogsResponse& batch) {
  std::string& output = *batch.mutable_output();
  if (plain_) output.reserve(records.size());
  size_t begin = 0;
  for (size_t feed = records.find('\n'); feed != absl::string_view::npos;
       feed = records.find('\n', begin)) {
    const std::optional<LogRecord> record = ParseRecord(records.substr(begin, feed - begin));
    // In `records`, a line feed follows the text.
    if (record && plain_)
      output.append(record->text.data(), record->text.size() + (record->partial ? 0 : 1));
    if (record && !plain_) FillLine(*record, *batch.add_lines());
    begin = feed + 1;
  }
  // A whole batch without a line feed is damage, such as the zeros that a power cut leaves.
  offset_ += begin == 0 && records.size() == kBatchBytes ? kBatchBytes : begin;
}

std::vector<TailLine> LastLines(const std::string& directory, int count) {
  LogReader reader(directory);
  if (!reader.SeekToTail(count).ok() || !reader.StopAtPresentEnd().ok()) return {};
  std::vector<TailLine> lines;
  bool continues = false;
  for (v1::StreamLogsResponse batch; reader.Read(batch).value_or(false); batch.Clear()) {
    for (const v1::LogLine& line : batch.lines()) {
      if (!std::exchange(continues, line.partial())) lines.emplace_back();
      lines.back().time = FromProto(line.time());
      lines.back().text += line.text();
    }
  }
  for (TailLine& line : lines) {
    absl::string_view text = line.text;
    text = text.substr(0, text.find_last_not_of('\r') + 1);
    line.text = Abridge(text.substr(text.rfind('\r') + 1), kLongestStatusLine);
  }
  return lines;
}

}  // namespace slipway::submitter
