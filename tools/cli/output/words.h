#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Small pieces of text for people.
namespace slipway::cli {

// One line that cannot steer a terminal: colour codes go, line breaks and tabs become spaces, and
// other control characters become U+FFFD. All text from a server or a file passes through here,
// except the logs themselves.
std::string Printable(absl::string_view text);

// The same for each line of `text`.
std::string PrintableLines(absl::string_view text);

// "0.4s", "12s", "3m05s", "2h10m", "4d03h".
std::string ShortDuration(absl::Duration duration);

// "14:03:59" in the user's time zone, with the date in front unless it is that of `now`.
std::string ClockTime(absl::Time time, absl::Time now);

// The values are the terminal's own codes.
enum class Style {
  kPlain = 0,
  kBold = 1,
  kDim = 2,
  kRed = 31,
  kGreen = 32,
  kYellow = 33,
  kBlue = 34,
  kMagenta = 35,
  kCyan = 36,
};

// Styles text, where styles are wanted.
struct Painter {
  std::string operator()(Style style, absl::string_view text) const;

  bool enabled = false;
};

}  // namespace slipway::cli
