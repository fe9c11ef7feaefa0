#include "tools/cli/output/words.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"

namespace slipway::cli {
namespace {

// The length of the colour code that `text` begins with, or 0.
size_t ColourCodeLength(absl::string_view text) {
  if (!absl::StartsWith(text, "\x1b[")) return 0;
  const size_t end = text.find_first_not_of("0123456789;", 2);
  return end != absl::string_view::npos && text[end] == 'm' ? end + 1 : 0;
}

// The length of the control character that `text`, valid UTF-8, begins with, or 0. Those that
// reverse the direction of the text after them count too.
size_t ControlLength(absl::string_view text) {
  if (absl::ascii_iscntrl(text[0])) return 1;
  const auto within = [text](absl::string_view first, absl::string_view last) {
    const absl::string_view start = text.substr(0, first.size());
    return first <= start && start <= last;
  };
  if (within("\xc2\x80", "\xc2\x9f")) return 2;
  // NOLINTNEXTLINE(misc-misleading-bidirectional): the bounds of U+202A-E and U+2066-9.
  if (within("\xe2\x80\xaa", "\xe2\x80\xae") || within("\xe2\x81\xa6", "\xe2\x81\xa9")) return 3;
  return 0;
}

}  // namespace

std::string Printable(absl::string_view text) {
  const std::string utf8 = ToUtf8(text);
  std::string result;
  for (absl::string_view rest = utf8; !rest.empty();) {
    size_t length = ColourCodeLength(rest);
    if (length == 0) {
      length = ControlLength(rest);
      if (length == 0) {
        result += rest[0];
      } else {
        result += absl::ascii_isspace(rest[0]) ? " " : "\uFFFD";
      }
    }
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string PrintableLines(absl::string_view text) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (std::string& line : lines) line = Printable(line);
  return absl::StrJoin(lines, "\n");
}

std::string ShortDuration(absl::Duration duration) {
  duration = std::max(duration, absl::ZeroDuration());  // The server has another clock.
  const int64_t seconds = absl::ToInt64Seconds(duration);
  const int64_t minutes = seconds / 60;
  const int64_t hours = minutes / 60;
  if (seconds < 10) {
    return absl::StrCat(seconds, ".", absl::ToInt64Milliseconds(duration) % 1000 / 100, "s");
  }
  if (minutes == 0) return absl::StrCat(seconds, "s");
  if (hours == 0) return absl::StrFormat("%dm%02ds", minutes, seconds % 60);
  if (hours < 24) return absl::StrFormat("%dh%02dm", hours, minutes % 60);
  return absl::StrFormat("%dd%02dh", hours / 24, hours % 24);
}

std::string ClockTime(absl::Time time, absl::Time now) {
  const absl::TimeZone zone = absl::LocalTimeZone();
  const bool today = absl::ToCivilDay(time, zone) == absl::ToCivilDay(now, zone);
  return absl::FormatTime(today ? "%H:%M:%S" : "%Y-%m-%d %H:%M:%S", time, zone);
}

std::string Painter::operator()(Style style, absl::string_view text) const {
  if (!enabled || style == Style::kPlain || text.empty()) return std::string(text);
  return absl::StrCat("\x1b[", static_cast<int>(style), "m", text, "\x1b[0m");
}

}  // namespace slipway::cli
