#include "common/base/retention.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace slipway {

absl::StatusOr<absl::Duration> ParseRetention(absl::string_view flag, absl::string_view text) {
  absl::string_view word = absl::StripAsciiWhitespace(text);
  if (word == "forever") return absl::InfiniteDuration();
  absl::Duration duration;
  if (absl::ConsumeSuffix(&word, "d")) {
    if (int days = 0; absl::SimpleAtoi(word, &days)) duration = absl::Hours(24) * days;
  } else if (!absl::ParseDuration(word, &duration)) {
    duration = absl::ZeroDuration();
  }
  if (duration >= absl::Seconds(1)) return duration;
  return absl::InvalidArgumentError(absl::StrCat(
      flag, ": \"", text, "\" is not a time of a second or more; write 12h, 30d or forever"));
}

absl::Duration SweepInterval(absl::Duration retention) {
  return std::min(retention / 4, absl::Minutes(1));
}

}  // namespace slipway
