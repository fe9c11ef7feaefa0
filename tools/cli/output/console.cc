#include "tools/cli/output/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "common/base/files.h"

namespace slipway::cli {
namespace {

constexpr auto kFrame = std::chrono::milliseconds(200);
constexpr std::array kSpinner = {"|", "/", "-", "\\"};
constexpr char kEraseLine[] = "\r\x1b[K";
constexpr char kRowUp[] = "\x1b[A";
// Without wrapping, the progress takes one row however narrow the terminal is.
constexpr char kWrapOff[] = "\x1b[?7l";
constexpr char kWrapOn[] = "\x1b[?7h";

absl::string_view Variable(const char* name) { return absl::NullSafeStringView(std::getenv(name)); }

bool IsCapableTerminal(int descriptor) {
  return isatty(descriptor) == 1 && Variable("TERM") != "dumb";
}

}  // namespace

Console::Console()
    : out_is_terminal_(IsCapableTerminal(STDOUT_FILENO)),
      error_is_terminal_(IsCapableTerminal(STDERR_FILENO)),
      colour_allowed_(Variable("NO_COLOR").empty()) {}

Console::~Console() { SetProgress(""); }

bool Console::IsTerminal(Stream stream) const {
  return stream == Stream::kOut ? out_is_terminal_ : error_is_terminal_;
}

Painter Console::painter(Stream stream) const { return {colour_allowed_ && IsTerminal(stream)}; }

size_t Console::width() const {
  winsize size{};
  return out_is_terminal_ && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void Console::Print(Stream stream, absl::string_view lines) {
  const MutexLock lock(mutex_);
  // A remark elsewhere must not change the bytes of a log that is being saved.
  if (stream == open_stream_ || IsTerminal(open_stream_)) EndOpenLine();
  Emit(stream, lines);
}

void Console::PrintPiece(Stream stream, const std::string& prefix, bool mid_line,
                         absl::string_view bytes) {
  const MutexLock lock(mutex_);
  const bool goes_on = mid_line && line_open_ && prefix == open_prefix_;
  // A line that was cut off has had its line feed.
  const bool only_ends = mid_line && !goes_on && absl::ConsumePrefix(&bytes, "\n");
  if (bytes.empty()) return;
  if (!goes_on) EndOpenLine();
  const std::string text = absl::StrCat(goes_on || only_ends ? "" : prefix, bytes);
  line_open_ = text.back() != '\n';
  open_stream_ = stream;
  open_prefix_ = prefix;
  Emit(stream, text);
}

void Console::Note(absl::string_view text) {
  Print(Stream::kError, painter(Stream::kError)(Style::kDim, Printable(text)) + "\n");
}

void Console::Error(absl::string_view text) {
  Print(Stream::kError, absl::StrCat(painter(Stream::kError)(Style::kRed, "slipway:"), " ",
                                     PrintableLines(text), "\n"));
}

void Console::SetProgress(const std::string& text, absl::Time since) {
  // Through a pipe, output would reach the terminal in the middle of the progress line.
  if (!is_live()) return;
  const MutexLock lock(mutex_);
  progress_ = Printable(text);
  progress_since_ = since;
  if (progress_.empty()) {
    panel_.clear();
    EraseProgress();
  } else if (!animator_.joinable()) {
    animator_ = std::jthread([this](const std::stop_token& stop) { Animate(stop); });
  }
}

void Console::SetPanel(const std::string& lines) {
  const MutexLock lock(mutex_);
  panel_ = lines;
}

size_t Console::panel_rows() const {
  constexpr size_t kUsualRows = 24;
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 2;
  return (known ? size.ws_row : kUsualRows) - 2;
}

void Console::LoseOutput(absl::Status cause) {
  const MutexLock lock(mutex_);
  RecordLoss(std::move(cause));
}

absl::Status Console::output_status() const {
  const MutexLock lock(mutex_);
  return output_status_;
}

void Console::Emit(Stream stream, absl::string_view bytes) {
  EraseProgress();
  absl::Status status = WriteAll(static_cast<int>(stream), bytes);
  if (!status.ok() && stream == Stream::kOut) RecordLoss(std::move(status));
}

void Console::RecordLoss(absl::Status cause) {
  output_status_.Update(std::move(cause));
  output_lost_.request_stop();
}

void Console::EndOpenLine() {
  if (std::exchange(line_open_, false)) Emit(open_stream_, "\n");
}

void Console::DrawProgress() {
  // In the background, the row belongs to the shell's prompt.
  if (progress_.empty() || line_open_ || tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
  const absl::Time now = absl::Now();
  const Painter paint = painter(Stream::kError);
  const char* spinner = kSpinner[absl::ToUnixMillis(now) / kFrame.count() % kSpinner.size()];
  const std::string elapsed = ShortDuration(now - progress_since_);
  std::string text = Eraser() + kWrapOff;
  const size_t room = panel_rows();
  for (const absl::string_view line : absl::StrSplit(panel_, '\n', absl::SkipEmpty())) {
    if (rows_drawn_ == room) break;
    absl::StrAppend(&text, line, "\n");
    ++rows_drawn_;
  }
  absl::StrAppend(&text, paint(Style::kCyan, spinner), " ",
                  paint(Style::kDim, absl::StrCat(elapsed, "  ", progress_)), kWrapOn);
  ++rows_drawn_;
  WriteAll(STDERR_FILENO, text).IgnoreError();
}

std::string Console::Eraser() {
  std::string text = kEraseLine;
  for (; rows_drawn_ > 1; --rows_drawn_) absl::StrAppend(&text, kRowUp, kEraseLine);
  rows_drawn_ = 0;
  return text;
}

void Console::EraseProgress() {
  if (rows_drawn_ > 0) WriteAll(STDERR_FILENO, Eraser()).IgnoreError();
}

void Console::Animate(const std::stop_token& stop) {
  std::condition_variable_any wakeup;
  MutexLock lock(mutex_);
  while (!wakeup.wait_for(lock, stop, kFrame, [&stop] { return stop.stop_requested(); })) {
    DrawProgress();
  }
}

}  // namespace slipway::cli
