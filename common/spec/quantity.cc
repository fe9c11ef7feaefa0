#include "common/spec/quantity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"

namespace slipway {
namespace {

// A factor of 2^binary * 10^decimal.
struct Unit {
  absl::string_view suffix;
  int binary;
  int decimal;
};

constexpr std::array<Unit, 16> kUnits = {{
    {"", 0, 0},
    {"n", 0, -9},
    {"u", 0, -6},
    {"m", 0, -3},
    {"k", 0, 3},
    {"M", 0, 6},
    {"G", 0, 9},
    {"T", 0, 12},
    {"P", 0, 15},
    {"E", 0, 18},
    {"Ki", 10, 0},
    {"Mi", 20, 0},
    {"Gi", 30, 0},
    {"Ti", 40, 0},
    {"Pi", 50, 0},
    {"Ei", 60, 0},
}};
constexpr int64_t kMaxMillis = (int64_t{8} << 50) * 1000;
constexpr size_t kMaxDigits = 19;  // Times 2^60, they still fit 128 bits.

absl::string_view TakeDigits(absl::string_view& text) {
  const size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
  const absl::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::optional<Unit> FindUnit(absl::string_view suffix) {
  for (const Unit& unit : kUnits) {
    if (unit.suffix == suffix) return unit;
  }
  int exponent = 0;
  if (absl::StartsWithIgnoreCase(suffix, "e") &&
      suffix.find_first_not_of("+-0123456789", 1) == absl::string_view::npos &&
      absl::SimpleAtoi(suffix.substr(1), &exponent)) {
    return Unit{suffix, 0, std::clamp(exponent, -1000, 1000)};
  }
  return std::nullopt;
}

absl::Status NoSuchUnit(absl::string_view number, absl::string_view suffix) {
  suffix = absl::StripLeadingAsciiWhitespace(suffix);
  const std::string prefix = absl::AsciiStrToUpper(suffix.substr(0, 1));
  if (prefix.empty() || !absl::StrContains("KMGTP", prefix)) {
    return absl::InvalidArgumentError(
        "has no such unit; write a plain number, or one with m, k, M, G, T, Ki, Mi, Gi or Ti");
  }
  return absl::InvalidArgumentError(absl::StrCat("has no such unit; write ", number,
                                                 prefix == "K" ? "k" : prefix, " or ", number,
                                                 prefix, "i"));
}

}  // namespace

absl::StatusOr<int64_t> ParseQuantityMillis(absl::string_view text) {
  if (absl::StartsWith(text, "-")) return absl::InvalidArgumentError("is negative");
  absl::ConsumePrefix(&text, "+");
  absl::string_view suffix = text;
  const absl::string_view whole = TakeDigits(suffix);
  const absl::string_view fraction = absl::ConsumePrefix(&suffix, ".") ? TakeDigits(suffix) : "";
  if (whole.empty() && fraction.empty()) {
    return absl::InvalidArgumentError("is not a quantity; write a number such as 2, 500m or 4Gi");
  }
  if (whole.size() + fraction.size() > kMaxDigits) {
    return absl::InvalidArgumentError(absl::StrCat("has more than ", kMaxDigits, " digits"));
  }
  const std::optional<Unit> unit = FindUnit(suffix);
  if (!unit) return NoSuchUnit(text.substr(0, text.size() - suffix.size()), suffix);

  absl::uint128 value = 0;
  for (const char digit : absl::StrCat(whole, fraction)) value = value * 10 + (digit - '0');
  value <<= unit->binary;
  int decimal = unit->decimal + 3 - static_cast<int>(fraction.size());
  for (; decimal < 0; ++decimal) value = (value + 9) / 10;
  for (; decimal > 0 && value <= kMaxMillis; --decimal) value *= 10;
  if (value > kMaxMillis)
    return absl::InvalidArgumentError("is more than 8Pi, the largest quantity");
  return static_cast<int64_t>(value);
}

absl::StatusOr<int64_t> ParseQuantity(absl::string_view text) {
  ASSIGN_OR_RETURN(const int64_t millis, ParseQuantityMillis(text));
  return (millis + 999) / 1000;
}

std::string FormatBytes(int64_t bytes) {
  std::string shortest = absl::StrCat(bytes);
  for (const Unit& unit : kUnits) {
    if (unit.decimal < 0) continue;
    int64_t size = int64_t{1} << unit.binary;
    for (int power = 0; power < unit.decimal; ++power) size *= 10;
    if (bytes % size != 0) continue;
    std::string text = absl::StrCat(bytes / size, unit.suffix);
    if (text.size() < shortest.size()) shortest = std::move(text);
  }
  return shortest;
}

std::string FormatRoundedBytes(int64_t bytes) {
  constexpr double kStep = 1024;
  double amount = static_cast<double>(bytes) / kStep;
  absl::string_view prefixes = "KMGTP";
  for (; amount >= kStep && prefixes.size() > 1; prefixes.remove_prefix(1)) amount /= kStep;
  const double scale = amount < 10 ? 100 : amount < 100 ? 10 : 1;
  return absl::StrCat(std::round(amount * scale) / scale, prefixes.substr(0, 1), "i");
}

}  // namespace slipway
