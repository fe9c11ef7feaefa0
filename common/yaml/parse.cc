#include "common/yaml/parse.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace slipway::yaml {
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

absl::Status ErrorAt(TextPosition place, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat("line ", place.line, ": ", problem));
}

absl::Status RefuseRepeatedKeys(const Node& node) {
  std::set<absl::string_view> keys;
  for (const Node& child : node.children) {
    if (node.is_map() && !keys.insert(child.key).second) {
      return ErrorAt(child.place, absl::StrCat(Abridge(child.key, 80), ": is set twice"));
    }
    RETURN_IF_ERROR(RefuseRepeatedKeys(child));
  }
  return absl::OkStatus();
}

}  // namespace

Parsed Parse(absl::string_view text, const ReadLimits& limits) {
  absl::ConsumePrefix(&text, "\uFEFF");
  if (const std::optional<size_t> offset = FirstByteThatIsNotText(text)) {
    return {.error =
                SyntaxError{absl::StrCat(limits.subject, " is not UTF-8 text; save it as UTF-8"),
                            PlaceFinder(text).At(*offset)}};
  }
  // YAML's readers get some JSON wrong, such as surrogate pairs, so JSON has its own.
  if (!OpensLikeJson(text)) return ParseYaml(text, limits);
  Parsed json = ParseJson(text, limits);
  if (!json.error) return json;
  // YAML would take a line break inside a string for a space, and so join two commands.
  const std::string& problem = json.error->description;
  if (absl::StrContains(problem, "(LF)") || absl::StrContains(problem, "(CR)")) return json;
  // It may be YAML in flow style, which also covers JSON with trailing commas.
  Parsed yaml = ParseYaml(text, limits);
  return yaml.error ? std::move(json) : std::move(yaml);
}

absl::StatusOr<Node> Load(absl::string_view text) {
  // Only aliases can make a document much larger than its text.
  Parsed parsed = Parse(text, {.subject = "it",
                               .depth = 64,
                               .values = text.size() + 50'000,
                               .bytes = 2 * text.size() + (1 << 20)});
  if (parsed.error) return ErrorAt(parsed.error->place, parsed.error->description);
  if (parsed.documents.empty()) return Node();
  if (parsed.documents.size() > 1) {
    return ErrorAt(parsed.documents[1].place, "write one YAML document");
  }
  RETURN_IF_ERROR(RefuseRepeatedKeys(parsed.documents[0]));
  return std::move(parsed.documents[0]);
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

}  // namespace slipway::yaml
