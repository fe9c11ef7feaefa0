#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "slipway/v1/logs.pb.h"

namespace slipway::submitter {

// A place in one replica's log, at first its beginning. It holds no file open, and the log may
// grow, lose its oldest part or not exist yet.
class LogReader {
 public:
  // A `plain` one fills in a batch's `output` in place of its `lines`.
  explicit LogReader(std::string directory, bool plain = false)
      : directory_(std::move(directory)), plain_(plain) {}

  // Takes the `offset` of an earlier batch.
  void Seek(uint64_t offset) { offset_ = offset; }

  // Moves to so many lines before the end. A very long line, such as an endless progress bar,
  // counts once for every 64 KiB.
  absl::Status SeekToTail(int lines);

  // Ignores whatever is written from now on.
  absl::Status StopAtPresentEnd();

  // Fills in the lines, offset and dropped bytes of the next batch. False if there is none yet.
  absl::StatusOr<bool> Read(v1::StreamLogsResponse& batch);

 private:
  absl::StatusOr<uint64_t> FindTail(int lines) const;
  void AddLines(absl::string_view records, v1::StreamLogsResponse& batch);

  std::string directory_;
  bool plain_;
  uint64_t offset_ = 0;
  uint64_t limit_ = std::numeric_limits<uint64_t>::max();
};

struct TailLine {
  absl::Time time;
  std::string text;
};

// The last lines of a log as a terminal would leave them, abridged to fit in a status.
std::vector<TailLine> LastLines(const std::string& directory, int count);

}  // namespace slipway::submitter
