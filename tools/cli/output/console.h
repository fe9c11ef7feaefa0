#pragma once

#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "tools/cli/output/words.h"

namespace slipway::cli {

// Results go to standard output, and everything else to standard error.
enum class Stream { kOut = 1, kError = 2 };

// All that the CLI prints. On a terminal it keeps a line of live progress below the rest.
// Thread-safe.
class Console {
 public:
  Console();
  ~Console();

  bool IsTerminal(Stream stream) const;
  Painter painter(Stream stream) const;
  // Of standard output, in characters; 0 if it is no terminal.
  size_t width() const;

  // Writes whole lines, after ending a line that is still open.
  void Print(Stream stream, absl::string_view lines);

  // Writes a piece of the output that `prefix` stands for. With `mid_line`, the piece before it
  // ended inside a line, which goes on unless something else has come between.
  void PrintPiece(Stream stream, const std::string& prefix, bool mid_line, absl::string_view bytes);

  // One line on standard error.
  void Note(absl::string_view text);
  void Error(absl::string_view text);

  // Shows `text` as the live progress, with the time since `since`. Empty text removes it.
  void SetProgress(const std::string& text, absl::Time since = {});

  // Whether progress is shown at all.
  bool is_live() const { return out_is_terminal_ && error_is_terminal_; }
  // Shows whole lines above the live progress, as many as the terminal has room for.
  void SetPanel(const std::string& lines);
  size_t panel_rows() const;

  // Gives up on standard output, for a result that cannot be printed.
  void LoseOutput(absl::Status cause);

  // Requested once standard output cannot be written, which `output_status` then explains.
  std::stop_token output_lost() const { return output_lost_.get_token(); }
  absl::Status output_status() const;

 private:
  void Emit(Stream stream, absl::string_view bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RecordLoss(absl::Status cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EndOpenLine() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DrawProgress() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::string Eraser() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EraseProgress() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  void Animate(const std::stop_token& stop);

  const bool out_is_terminal_;
  const bool error_is_terminal_;
  const bool colour_allowed_;
  std::stop_source output_lost_;

  mutable Mutex mutex_;
  absl::Status output_status_ ABSL_GUARDED_BY(mutex_);
  bool line_open_ ABSL_GUARDED_BY(mutex_) = false;
  Stream open_stream_ ABSL_GUARDED_BY(mutex_) = Stream::kOut;
  std::string open_prefix_ ABSL_GUARDED_BY(mutex_);
  std::string progress_ ABSL_GUARDED_BY(mutex_);
  absl::Time progress_since_ ABSL_GUARDED_BY(mutex_);
  std::string panel_ ABSL_GUARDED_BY(mutex_);
  size_t rows_drawn_ ABSL_GUARDED_BY(mutex_) = 0;
  std::jthread animator_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway::cli
