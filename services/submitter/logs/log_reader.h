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
// grow, lose its middle or not exist yet.
class LogReader {
 public:
  static constexpr size_t kLargestBatch = 128 << 10;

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

  // Notes that its writer is gone, so that a last record which is not whole counts as damage.
  void NoteComplete() { complete_ = true; }

  // Fills in the lines, offset and dropped bytes of the next batch, from about `bytes` of the log.
  // False if there is none yet.
  absl::StatusOr<bool> Read(v1::StreamLogsResponse& batch, size_t bytes = kLargestBatch);

  // How much of the log the last batch took.
  size_t last_batch_bytes() const { return last_batch_bytes_; }

 private:
  absl::StatusOr<uint64_t> FindTail(int lines) const;
  // Takes what follows `offset_` in its segment. False if that has nothing more.
  absl::StatusOr<bool> ReadFrom(uint64_t segment, bool is_whole, size_t bytes,
                                v1::StreamLogsResponse& batch);
  void AddLines(absl::string_view records, v1::StreamLogsResponse& batch);
  void Skip(uint64_t bytes, v1::DropReason reason, v1::StreamLogsResponse& batch);

  std::string directory_;
  bool plain_;
  bool complete_ = false;
  uint64_t offset_ = 0;
  size_t last_batch_bytes_ = 0;
  uint64_t limit_ = std::numeric_limits<uint64_t>::max();
};

struct TailLine {
  absl::Time time;
  std::string text;
};

// The last lines of a log as a terminal would leave them, abridged to fit in a status. Each of
// `hidden` is replaced by stars.
std::vector<TailLine> LastLines(const std::string& directory, int count,
                                const std::vector<std::string>& hidden = {});

}  // namespace slipway::submitter
