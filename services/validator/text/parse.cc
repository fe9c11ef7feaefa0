#include "services/validator/text/parse.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"

namespace slipway::validator {
namespace {

std::optional<size_t> FirstByteThatIsNotText(absl::string_view bytes) {
  const std::string text = ToUtf8(bytes);
  const size_t invalid = std::ranges::mismatch(bytes, text).in1 - bytes.begin();
  const size_t first = std::min(invalid, bytes.find('\0'));
  return first < bytes.size() ? std::optional(first) : std::nullopt;
}

bool OpensLikeJson(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (absl::StartsWith(text, "/")) return true;  // A comment.
  return absl::ConsumePrefix(&text, "{") &&
         absl::StrContains("\"/", absl::StripLeadingAsciiWhitespace(text).substr(0, 1));
}

}  // namespace

Parsed Parse(absl::string_view text) {
  absl::ConsumePrefix(&text, "\uFEFF");
  if (const std::optional<size_t> offset = FirstByteThatIsNotText(text)) {
    return {.error = SyntaxError{"the spec is not UTF-8 text; save it as UTF-8",
                                 PlaceFinder(text).At(*offset)}};
  }
  // YAML's readers get some JSON wrong, such as surrogate pairs, so JSON has its own.
  if (!OpensLikeJson(text)) return ParseYaml(text);
  Parsed json = ParseJson(text);
  if (!json.error) return json;
  // YAML would take a line break inside a string for a space, and so join two commands.
  const std::string& problem = json.error->description;
  if (absl::StrContains(problem, "(LF)") || absl::StrContains(problem, "(CR)")) return json;
  // It may be YAML in flow style, which also covers JSON with trailing commas.
  Parsed yaml = ParseYaml(text);
  return yaml.error ? std::move(json) : std::move(yaml);
}

TextPosition PlaceFinder::At(size_t offset) {
  for (; offset_ < std::min(offset, text_.size()); ++offset_) {
    const bool continues_character = (text_[offset_] & 0xC0) == 0x80;
    if (text_[offset_] == '\n') {
      place_ = {place_.line + 1, 1};
    } else if (!continues_character) {
      ++place_.column;
    }
  }
  return place_;
}

}  // namespace slipway::validator
