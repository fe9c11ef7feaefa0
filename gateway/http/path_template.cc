#include "gateway/http/path_template.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "common/base/text.h"
#include "gateway/http/url.h"

namespace slipway::gateway {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;

bool IsLiteral(absl::string_view text) {
  return !text.empty() && text.find_first_of("/{}*=:%") == kNowhere;
}

int Looseness(const std::string& segment) {
  if (segment == "**") return 2;
  return segment == "*" ? 1 : 0;
}

}  // namespace

absl::StatusOr<Path> Path::Parse(absl::string_view text) {
  Path path;
  for (const absl::string_view raw : absl::StrSplit(absl::StripPrefix(text, "/"), '/')) {
    std::optional<std::string> segment = PercentDecode(raw);
    if (!segment) {
      return absl::InvalidArgumentError(absl::StrCat("the path segment \"", Abridge(raw, 100),
                                                     "\" is not percent-encoded UTF-8"));
    }
    path.segments.push_back(*std::move(segment));
    const size_t colon = raw.rfind(':');
    path.verb = colon == kNowhere ? "" : PercentDecode(raw.substr(colon + 1)).value_or("");
  }
  return path;
}

absl::StatusOr<PathTemplate> PathTemplate::Parse(absl::string_view text) {
  absl::Status malformed =
      absl::InvalidArgumentError(absl::StrCat("\"", ToUtf8(text), "\" is not a path template"));
  PathTemplate result;
  if (text == "/") {
    result.segments_.emplace_back();
    return result;
  }
  if (const size_t colon = text.rfind(':'); colon != kNowhere) {
    result.verb_ = std::string(text.substr(colon + 1));
    if (!IsLiteral(result.verb_)) return malformed;
    text = text.substr(0, colon);
  }
  do {
    if (!absl::ConsumePrefix(&text, "/")) return malformed;
    if (!absl::ConsumePrefix(&text, "{")) {
      const absl::string_view segment = text.substr(0, text.find('/'));
      if (!result.AddSegments(segment)) return malformed;
      text.remove_prefix(segment.size());
      continue;
    }
    const size_t close = text.find('}');
    if (close == kNowhere) return malformed;
    const absl::string_view inside = text.substr(0, close);
    const size_t equals = inside.find('=');
    const absl::string_view name = inside.substr(0, equals);
    const size_t begin = result.segments_.size();
    if (!IsLiteral(name) ||
        !result.AddSegments(equals == kNowhere ? "*" : inside.substr(equals + 1))) {
      return malformed;
    }
    result.variables_.push_back({std::string(name), begin, result.segments_.size()});
    text.remove_prefix(close + 1);
  } while (!text.empty());
  return result;
}

bool PathTemplate::AddSegments(absl::string_view text) {
  for (const absl::string_view segment : absl::StrSplit(text, '/')) {
    if (!segments_.empty() && segments_.back() == "**") return false;
    if (!IsLiteral(segment) && segment != "*" && segment != "**") return false;
    segments_.emplace_back(segment);
  }
  return true;
}

std::optional<Fields> PathTemplate::Match(const Path& path) const {
  const bool open_ended = segments_.back() == "**";
  const size_t fixed = segments_.size() - (open_ended ? 1 : 0);
  if (open_ended ? path.segments.size() < fixed : path.segments.size() != fixed) return {};
  if (has_verb() && path.verb != verb_) return {};

  std::vector<absl::string_view> parts(path.segments.begin(), path.segments.end());
  if (has_verb()) parts.back().remove_suffix(verb_.size() + 1);
  for (size_t at = 0; at < fixed; ++at) {
    if (segments_[at] == "*" ? parts[at].empty() : parts[at] != segments_[at]) return {};
  }
  Fields values;
  for (const auto& [name, begin, end] : variables_) {
    const size_t count = (end == segments_.size() ? parts.size() : end) - begin;
    values.emplace_back(name, absl::StrJoin(absl::MakeSpan(parts).subspan(begin, count), "/"));
  }
  return values;
}

bool PathTemplate::Outranks(const PathTemplate& other) const {
  return std::ranges::lexicographical_compare(segments_, other.segments_, {}, Looseness, Looseness);
}

std::vector<std::string> PathTemplate::variables() const {
  std::vector<std::string> names;
  names.reserve(variables_.size());
  for (const Variable& variable : variables_) names.push_back(variable.name);
  return names;
}

std::string PathTemplate::ToString() const {
  std::string text;
  auto variable = variables_.begin();
  for (size_t at = 0; at < segments_.size();) {
    if (variable != variables_.end() && variable->begin == at) {
      absl::StrAppend(&text, "/{", variable->name, "}");
      at = (variable++)->end;
    } else {
      absl::StrAppend(&text, "/", segments_[at++]);
    }
  }
  return has_verb() ? absl::StrCat(text, ":", verb_) : text;
}

}  // namespace slipway::gateway
