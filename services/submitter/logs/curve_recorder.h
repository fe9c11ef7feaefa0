#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "services/submitter/logs/curves.h"

// The metric lines of one replica, kept beside its log so that they outlast the log's size cap.
// Each line of the file is "=" and what followed the marker, or "!" and a warning. Once the file
// has doubled, it is rewritten with its series thinned, so it stays within some megabytes.
namespace slipway::submitter {

class CurveRecorder {
 public:
  explicit CurveRecorder(std::string log_directory) : directory_(std::move(log_directory)) {}

  // Notes the metric lines in `output`, which may be cut anywhere.
  void Scan(absl::string_view output);

  // Stores what has been noted.
  absl::Status Flush();

 private:
  void EndLine();
  absl::Status Compact();

  std::string directory_;
  // From the brace of a metric line that has not ended; or else the end of the output, which may be
  // the start of a marker.
  std::string unfinished_;
  bool in_line_ = false;
  // Lines of the file that are not stored yet.
  std::string unstored_;
  int64_t compact_at_ = 256 << 10;
};

// Empty if the replica has written no metric line.
absl::StatusOr<Curves> ReadCurves(const std::string& log_directory);

}  // namespace slipway::submitter
