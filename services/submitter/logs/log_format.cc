#include "services/submitter/logs/log_format.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/directory.h"
#include "common/base/files.h"

namespace slipway::submitter {
namespace {

constexpr size_t kDigits = 16;
// Holds the format's version.
constexpr absl::string_view kSegmentSuffix = ".v1.log";
// Always holds a whole record.
constexpr uint64_t kBackwardBlock = 4 * kMaxRecordText;

std::optional<uint64_t> ParseHex(absl::string_view digits) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return value;
}

bool HasNul(absl::string_view text) { return text.find('\0') != absl::string_view::npos; }

}  // namespace

void AppendRecord(const LogRecord& record, std::string& out) {
  std::array<char, kDigits + 1> header;
  auto time = static_cast<uint64_t>(record.unix_nanos);
  for (size_t left = kDigits; left > 0; --left, time >>= 4) {
    header[left - 1] = "0123456789abcdef"[time & 15];
  }
  header.back() = record.partial ? '+' : HasNul(record.text) ? ' ' : '\t';
  out.append(header.data(), header.size());
  out.append(record.text.data(), record.text.size());
  out.push_back('\n');
}

std::optional<LogRecord> ParseRecord(absl::string_view bytes) {
  if (bytes.size() <= kDigits) return std::nullopt;
  const std::optional<uint64_t> time = ParseHex(bytes.substr(0, kDigits));
  const char separator = bytes[kDigits];
  const bool is_sound = separator == '\t' ? !HasNul(bytes) : separator == ' ' || separator == '+';
  if (!time || !is_sound) return std::nullopt;
  return LogRecord{static_cast<int64_t>(*time), bytes.substr(kDigits + 1), bytes[kDigits] == '+'};
}

std::string SegmentPath(const std::string& directory, uint64_t offset) {
  return absl::StrCat(directory, "/", absl::Hex(offset, absl::kZeroPad16), kSegmentSuffix);
}

std::string StartMarkPath(const std::string& directory) { return directory + "/started"; }

std::string LossMarkPath(const std::string& directory, uint64_t segment) {
  return absl::StrCat(directory, "/", absl::Hex(segment, absl::kZeroPad16), ".lost");
}

std::vector<uint64_t> ListSegments(const std::string& directory) {
  std::vector<uint64_t> offsets;
  for (absl::string_view name : ListDirectory(directory)) {
    if (!absl::ConsumeSuffix(&name, kSegmentSuffix)) continue;
    if (const std::optional<uint64_t> offset = ParseHex(name)) offsets.push_back(*offset);
  }
  std::ranges::sort(offsets);
  return offsets;
}

absl::StatusOr<std::string> ReadSegment(const std::string& directory, uint64_t segment,
                                        uint64_t position, size_t size) {
  const std::string path = SegmentPath(directory, segment);
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t length = file.valid() ? lseek(file.get(), 0, SEEK_END) : -1;
  if (length < 0) return FileError("read", path);
  if (position >= static_cast<uint64_t>(length)) return "";
  std::string bytes(std::min(size, length - position), '\0');
  const ssize_t count = pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(position));
  if (count < 0) return FileError("read", path);
  bytes.resize(count);
  return bytes;
}

absl::Status VisitBackwards(const std::string& directory,
                            absl::FunctionRef<bool(const LogRecord&, uint64_t end)> visit) {
  std::vector<uint64_t> segments = ListSegments(directory);
  std::ranges::reverse(segments);
  for (const uint64_t segment : segments) {
    std::error_code discarded;
    uint64_t end = std::filesystem::file_size(SegmentPath(directory, segment), discarded);
    while (!discarded && end > 0) {
      const uint64_t begin = end - std::min(end, kBackwardBlock);
      const absl::StatusOr<std::string> block = ReadSegment(directory, segment, begin, end - begin);
      if (absl::IsNotFound(block.status())) return absl::OkStatus();
      if (!block.ok()) return block.status();

      const absl::string_view bytes = *block;
      uint64_t next_end = begin;
      for (size_t feed = bytes.rfind('\n'); feed != absl::string_view::npos;) {
        const size_t previous = bytes.substr(0, feed).rfind('\n');
        if (previous == absl::string_view::npos && begin > 0) {
          // It begins in the next block, unless it is too long to be a record.
          if (begin + feed + 1 < end) next_end = begin + feed + 1;
          break;
        }
        const auto record = ParseRecord(bytes.substr(0, feed).substr(previous + 1));
        if (record && !visit(*record, segment + begin + feed + 1)) return absl::OkStatus();
        feed = previous;
      }
      end = next_end;
    }
  }
  return absl::OkStatus();
}

}  // namespace slipway::submitter
