#pragma once

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "services/submitter/logs/log_writer.h"

namespace slipway::submitter::kubernetes {

// Takes apart a pod's log as read with `timestamps=true`, and passes on each byte once, however
// often the log is read. Kubernetes can resume a log only from a whole second. It takes out the
// line feeds that only the launcher wrote, with their marks.
class LogCursor {
 public:
  using Output = absl::FunctionRef<void(absl::Time time, absl::string_view bytes)>;

  // `stored` has been passed on before.
  explicit LogCursor(LogWriter::Progress stored) : passed_(stored) {}

  // Prepares for a new stream, and returns its `sinceTime`: empty for the whole log.
  std::string Rewind();

  // Takes the stream's next bytes, cut anywhere. Times never go backwards in the output.
  void Read(absl::string_view bytes, Output output);

  // Whether the output so far ends where the launcher ended a line.
  bool at_mark() const { return at_mark_; }

 private:
  enum class State { kInStamp, kInOutput, kInNotice };

  void ReadStamp(absl::string_view& bytes);
  void Unmark(absl::string_view bytes, Output output);
  void Pass(absl::string_view bytes, Output output);

  LogWriter::Progress passed_;
  // How far the present stream has got.
  LogWriter::Progress read_;
  State state_ = State::kInStamp;
  std::string stamp_;
  // The end of the output so far, if it may be the beginning of a mark.
  std::string held_;
  bool at_mark_ = false;
};

}  // namespace slipway::submitter::kubernetes
