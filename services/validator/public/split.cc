#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "services/validator/public/validate.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

// The blank lines in front of each document add up to the square of a file's length.
constexpr size_t kMaxPaddingBytes = 64 << 20;

// YAML forbids these markers at the start of any other line, even within a quoted or block scalar,
// so a file can be split without being parsed, and one document's mistakes stay its own.
bool ConsumeMarker(absl::string_view& line, absl::string_view marker) {
  if (!absl::StartsWith(line, marker)) return false;
  if (line.size() > marker.size() && !absl::ascii_isspace(line[marker.size()])) return false;
  line.remove_prefix(marker.size());
  return true;
}

bool HasContent(absl::string_view line) {
  if (absl::StartsWith(line, "%")) return false;  // A directive.
  line = absl::StripLeadingAsciiWhitespace(line);
  return !line.empty() && line.front() != '#';
}

// JSON values one after another, as `-o json` prints them. Within a value a comma would part them.
bool StartsAnotherObject(absl::string_view text, absl::string_view last, absl::string_view line) {
  return absl::StartsWith(text, "{") && absl::StartsWith(line, "{") &&
         absl::EndsWith(absl::StripTrailingAsciiWhitespace(last), "}");
}

struct Start {
  size_t offset = 0;
  size_t lines_before = 0;
};

std::vector<Start> FindStarts(absl::string_view text) {
  std::vector<Start> starts = {{}};
  std::optional<Start> next;  // Where the last document ended, if it has.
  absl::string_view last;     // The last line with content.
  size_t lines = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    const Start here = {static_cast<size_t>(line.data() - text.data()), lines++};
    const Start after = {here.offset + line.size() + 1, lines};
    const bool opens = ConsumeMarker(line, "---");
    const bool closes = !opens && ConsumeMarker(line, "...");
    const bool is_another = opens || StartsAnotherObject(text, last, line);
    if (is_another && !last.empty() && !next) next = here;
    if (HasContent(line)) {
      if (next) starts.push_back(*std::exchange(next, std::nullopt));
      last = line;
    }
    if (closes && !last.empty()) next = after;
  }
  return starts;
}

}  // namespace

std::vector<std::string> SplitDocuments(absl::string_view text) {
  if (text.size() > kMaxSpecBytes) return {std::string(text)};
  const absl::string_view body = absl::StripPrefix(text, "\uFEFF");
  const std::vector<Start> starts = FindStarts(body);
  size_t padding = 0;
  for (const Start& start : starts) padding += start.lines_before;
  if (starts.size() > kMaxDocuments || padding > kMaxPaddingBytes) return {std::string(text)};
  std::vector<std::string> documents;
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t end = i + 1 < starts.size() ? starts[i + 1].offset : body.size();
    documents.push_back(absl::StrCat(std::string(starts[i].lines_before, '\n'),
                                     body.substr(starts[i].offset, end - starts[i].offset)));
  }
  return documents;
}

}  // namespace slipway::validator
