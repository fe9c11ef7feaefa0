#include "gateway/http/url.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"

namespace slipway::gateway {

std::optional<std::string> PercentDecode(absl::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at];
      continue;
    }
    const absl::string_view digits = text.substr(at + 1, 2);
    if (digits.size() != 2 || !absl::ascii_isxdigit(digits[0]) ||
        !absl::ascii_isxdigit(digits[1])) {
      return std::nullopt;
    }
    decoded += absl::HexStringToBytes(digits);
    at += 2;
  }
  if (!IsUtf8(decoded)) return std::nullopt;
  return decoded;
}

absl::StatusOr<Fields> ParseQuery(absl::string_view query) {
  Fields parameters;
  for (const absl::string_view item : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::string spaced = absl::StrReplaceAll(item, {{"+", " "}});
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(spaced, absl::MaxSplits('=', 1));
    std::optional<std::string> key = PercentDecode(parts.first);
    std::optional<std::string> value = PercentDecode(parts.second);
    if (!key || !value) {
      return absl::InvalidArgumentError(
          absl::StrCat("the query parameter \"", Abridge(item, 100),
                       "\" is not percent-encoded UTF-8; write %25 for a percent sign"));
    }
    parameters.emplace_back(*std::move(key), *std::move(value));
  }
  return parameters;
}

}  // namespace slipway::gateway
