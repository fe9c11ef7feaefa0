#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "services/submitter/logs/log_reader.h"

namespace slipway::submitter {

// What the end of a replica's log says of how it failed.
struct CrashReport {
  // How much of a log to give to Read: a launcher's summary may follow the traceback.
  static constexpr int kLinesToRead = 400;

  static CrashReport Read(const std::vector<TailLine>& tail);

  // The last line of a Python traceback that seems to have been fatal. Empty if there is none.
  std::string exception;
  // When that traceback began.
  absl::Time time = absl::InfiniteFuture();
  // Nothing follows the exception.
  bool ends_with_exception = false;
  // It failed because another rank had: a connection broke, or a collective timed out.
  bool lost_peer = false;
  // The end of the log, or the lines up to the exception if that would leave it out.
  std::vector<std::string> lines;
};

}  // namespace slipway::submitter
