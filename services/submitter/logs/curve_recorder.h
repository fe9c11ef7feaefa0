#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "services/submitter/logs/curves.h"

// The metric lines of one replica, kept beside its log so that they outlast the log's size cap.
// Each line of the file is "=" and what followed the marker, or "!" and a warning. Once the file
// has doubled, it is rewritten with its series thinned, so it stays within a few megabytes.
namespace slipway::submitter {

class CurveRecorder {
 public:
  explicit CurveRecorder(std::string log_directory) : directory_(std::move(log_directory)) {}

  // Keeps the metric lines among `output`, which is whole lines.
  absl::Status Scan(absl::string_view output);

 private:
  absl::Status Compact();

  std::string directory_;
  int64_t compact_at_ = 256 << 10;
};

// Empty if the replica has written no metric line.
absl::StatusOr<Curves> ReadCurves(const std::string& log_directory);

}  // namespace slipway::submitter
