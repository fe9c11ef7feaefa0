#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// A log is a sequence of records, cut between records into segment files. Each file is named for
// the offset at which it begins, so offsets stay true across a gap: segments that were discarded,
// or output that was never stored. An empty file beside the next segment marks the second kind.
//
// A record is 16 hexadecimal digits of Unix nanoseconds, a separator, the output's own bytes, and a
// line feed. It can thus be found from either end, and one that a crash cut short is known by its
// missing line feed. The separator is a plus sign if no line feed followed in the output, and else
// a space or a tab. A tab promises that the text has no NUL, and so shows up a block of zeros.
namespace slipway::submitter {

inline constexpr size_t kRecordOverhead = 18;
// Longer lines are stored in pieces.
inline constexpr size_t kMaxRecordText = 16 << 10;

struct LogRecord {
  int64_t unix_nanos = 0;
  absl::string_view text;
  bool partial = false;
};

void AppendRecord(const LogRecord& record, std::string& out);

// Takes a record without its line feed. Nothing if it is damaged.
std::optional<LogRecord> ParseRecord(absl::string_view bytes);

std::string SegmentPath(const std::string& directory, uint64_t offset);

// The file whose presence says that a replica on this machine has been started.
std::string StartMarkPath(const std::string& directory);

// The file whose presence says that the output before this segment could not be stored.
std::string LossMarkPath(const std::string& directory, uint64_t segment);

// The offsets of a log's segments, in order. None if there is no such directory.
std::vector<uint64_t> ListSegments(const std::string& directory);

// Up to `size` bytes from `position` in a segment. NOT_FOUND if it has been discarded.
absl::StatusOr<std::string> ReadSegment(const std::string& directory, uint64_t segment,
                                        uint64_t position, size_t size);

// Shows `visit` each record and the offset at which it ends, newest first, until it returns false.
// Reads little more than it shows.
absl::Status VisitBackwards(const std::string& directory,
                            absl::FunctionRef<bool(const LogRecord&, uint64_t end)> visit);

}  // namespace slipway::submitter
