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

// Appends to one replica's log. To stay under a size cap it keeps the start and the end. It leaves
// the last of the disk to the databases, and marks the place of output that this costs. Followers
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
  // full disk, the last of those lines wait for a later call, and the rest are lost.
  absl::Status Flush();

  // Also writes the unfinished line, such as a progress bar, as a partial one. Only the first bytes
  // of a UTF-8 character are still held back.
  absl::Status FlushPartial();

  // Writes all that is left. The destructor does not.
  absl::Status Finish();

  bool has_unfinished_line() const { return !unfinished_.empty(); }

  // Whether the last write failed, and whether any output is gone for good.
  bool is_blocked() const { return blocked_; }
  bool has_lost_output() const { return has_lost_; }

  // Where the log stood when it was opened.
  const Progress& progress() const { return progress_; }

 private:
  LogWriter(std::string directory, int64_t max_bytes);

  absl::Status Resume();
  void Queue(size_t length, bool partial);
  // `is_end` lets it use some of the disk's margin, since the end says why a job failed.
  absl::Status WriteQueued(bool is_end);
  // Removes from `records` what it has written.
  absl::Status Write(absl::string_view& records);
  // Keeps the last of the queued records, up to `bytes`.
  void LoseAllBut(size_t bytes);
  absl::Status MarkLoss();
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
  // Bytes of records that were lost after `end_`, and that no gap shows yet.
  uint64_t lost_ = 0;
  absl::Time last_output_;
  bool blocked_ = false;
  bool has_lost_ = false;
  Progress progress_;
  CurveRecorder curves_{directory_};
};

}  // namespace slipway::submitter
