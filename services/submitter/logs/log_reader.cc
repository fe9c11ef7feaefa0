#include "services/submitter/logs/log_reader.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/logs/log_format.h"

namespace slipway::submitter {
namespace {

constexpr size_t kLongestRecord = kMaxRecordText + kRecordOverhead;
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
  const std::vector<uint64_t> segments = ListSegments(directory_);
  ASSIGN_OR_RETURN(limit_, FindTail(0));
  if (!segments.empty()) limit_ = std::max(limit_, segments.back());
  return absl::OkStatus();
}

absl::StatusOr<bool> LogReader::Read(v1::StreamLogsResponse& batch, size_t bytes) {
  const uint64_t start = offset_;
  while (offset_ < limit_ && !HasOutput(batch)) {
    // Listed before reading: a segment that has a successor is complete.
    const std::vector<uint64_t> segments = ListSegments(directory_);
    const auto next = std::ranges::upper_bound(segments, offset_);
    if (next != segments.begin()) {
      ASSIGN_OR_RETURN(
          const bool advanced,
          ReadFrom(*std::prev(next), complete_ || next != segments.end(), bytes, batch));
      if (advanced) continue;
    }
    if (next == segments.end()) break;
    // The cap discards what follows the first segment. Release 0.1.0 discarded that one too.
    v1::DropReason reason =
        next - segments.begin() <= 1 ? v1::DROP_REASON_SIZE_CAP : v1::DROP_REASON_DAMAGED;
    if (access(LossMarkPath(directory_, *next).c_str(), F_OK) == 0) {
      reason = v1::DROP_REASON_NOT_STORED;
    }
    Skip(*next - offset_, reason, batch);
  }
  last_batch_bytes_ = offset_ - start - batch.dropped_bytes();
  if (!HasOutput(batch) && batch.dropped_bytes() == 0) return false;
  batch.set_offset(offset_);
  return true;
}

absl::StatusOr<bool> LogReader::ReadFrom(uint64_t segment, bool is_whole, size_t bytes,
                                         v1::StreamLogsResponse& batch) {
  const uint64_t before = offset_;
  // The second size holds any record.
  for (const size_t size : {bytes, kLongestRecord}) {
    const absl::StatusOr<std::string> records =
        ReadSegment(directory_, segment, offset_ - segment, std::min(size, limit_ - offset_));
    if (absl::IsNotFound(records.status())) return false;
    RETURN_IF_ERROR(records.status());
    AddLines(*records, batch);
    if (offset_ > before || records->empty()) break;
    // No line feed came: a power cut leaves zeros, or half of a record.
    if (records->size() >= kLongestRecord || (is_whole && records->size() < size)) {
      Skip(records->size(), v1::DROP_REASON_DAMAGED, batch);
      break;
    }
  }
  return offset_ > before;
}

void LogReader::AddLines(absl::string_view records, v1::StreamLogsResponse& batch) {
  std::string& output = *batch.mutable_output();
  if (plain_) output.reserve(records.size());
  for (size_t feed = 0; (feed = records.find('\n')) != absl::string_view::npos;
       records.remove_prefix(feed + 1)) {
    const std::optional<LogRecord> record = ParseRecord(records.substr(0, feed));
    if (!record) {
      // A batch tells only of a gap before its lines.
      if (HasOutput(batch)) return;
      Skip(feed + 1, v1::DROP_REASON_DAMAGED, batch);
      continue;
    }
    if (plain_) {
      // In `records`, a line feed follows the text.
      output.append(record->text.data(), record->text.size() + (record->partial ? 0 : 1));
    } else {
      FillLine(*record, *batch.add_lines());
    }
    offset_ += feed + 1;
  }
}

void LogReader::Skip(uint64_t bytes, v1::DropReason reason, v1::StreamLogsResponse& batch) {
  offset_ += bytes;
  batch.set_dropped_bytes(batch.dropped_bytes() + bytes);
  batch.set_drop_reason(std::max(batch.drop_reason(), reason));
}

std::vector<TailLine> LastLines(const std::string& directory, int count,
                                const std::vector<std::string>& hidden) {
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
  std::vector<std::pair<absl::string_view, absl::string_view>> masks;
  masks.reserve(hidden.size());
  for (const std::string& text : hidden) masks.emplace_back(text, "***");
  for (TailLine& line : lines) {
    absl::StrReplaceAll(masks, &line.text);
    absl::string_view text = line.text;
    text = text.substr(0, text.find_last_not_of('\r') + 1);
    line.text = Abridge(text.substr(text.rfind('\r') + 1), kLongestStatusLine);
  }
  return lines;
}

}  // namespace slipway::submitter
