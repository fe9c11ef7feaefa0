#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "common/base/file_descriptor.h"
#include "services/submitter/logs/curve_recorder.h"

namespace slipway::submitter {

// Appends to one replica's log, and discards its oldest part to stay under a size cap. Followers
// notice by themselves, in any process. One writer to a log at a time; not thread-safe.
class LogWriter {
 public:
  static constexpr int64_t kSmallestCap = 4 << 10;

  // How far a log has got, for a source that can be read again from a given time.
  struct Progress {
    // The time of the last output stored. InfinitePast if there is none.
    absl::Time time = absl::InfinitePast();
    // How many bytes of output, line feeds included, were stored with exactly that time.
    uint64_t bytes_at_time = 0;
  };

  // Creates the log, or goes on at its end, less any record that a crash cut short.
  static absl::StatusOr<LogWriter> Open(const std::string& directory, int64_t max_bytes);

  // Takes any bytes, cut anywhere. Whole lines are queued with the time of their first byte; an
  // unfinished one is held back for more. It writes only once much is queued.
  absl::Status Append(absl::Time time, absl::string_view bytes);

  // Writes the queued lines: call it when the source has no more for now. After an error, such as a
  // full disk, those lines are lost and the log stays usable.
  absl::Status Flush();

  // Also writes the unfinished line, such as a progress bar, as a partial one. Only the first bytes
  // of a UTF-8 character are still held back.
  absl::Status FlushPartial();

  // Writes all that is left. The destructor does not.
  absl::Status Finish();

  bool has_unfinished_line() const { return !unfinished_.empty(); }

  // Where the log stood when it was opened.
  const Progress& progress() const { return progress_; }

 private:
  LogWriter(std::string directory, int64_t max_bytes);

  absl::Status Resume();
  void Queue(size_t length, bool partial);
  absl::Status Write(absl::string_view records);
  absl::Status StartSegment();

  std::string directory_;
  uint64_t max_bytes_;
  uint64_t segment_bytes_;
  size_t max_text_;
  // The offset at which each segment begins, oldest first. `file_` is the last.
  std::deque<uint64_t> segments_;
  FileDescriptor file_;
  uint64_t end_ = 0;
  std::string queued_;
  std::string unfinished_;
  int64_t unfinished_nanos_ = 0;
  Progress progress_;
  CurveRecorder curves_{directory_};
};

}  // namespace slipway::submitter
