#include "common/base/wording.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/text.h"

namespace slipway {
namespace {

constexpr size_t kMaxEchoBytes = 100;

// Insertions, deletions, replacements and swaps of neighbours, ignoring letter case.
size_t EditDistance(absl::string_view first, absl::string_view second) {
  const std::string a = absl::AsciiStrToLower(first);
  const std::string b = absl::AsciiStrToLower(second);
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> old(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string Excerpt(absl::string_view text) {
  if (text.size() <= kMaxEchoBytes && std::ranges::all_of(text, absl::ascii_isprint))
    return std::string(text);
  std::string printable;
  for (const char byte : Abridge(text, kMaxEchoBytes)) {
    if (absl::ascii_iscntrl(byte)) {
      printable += absl::CHexEscape({&byte, 1});
    } else {
      printable += byte;
    }
  }
  if (std::ranges::all_of(printable, absl::ascii_isascii)) return printable;
  // What word processors and web pages leave in pasted text, and the one-character CSI.
  return absl::StrReplaceAll(
      printable,
      {{"\u00A0", "\\u00a0"}, {"\u200B", "\\u200b"}, {"\uFEFF", "\\ufeff"}, {"\u009B", "\\u009b"}});
}

std::string Quote(absl::string_view text) { return absl::StrCat("\"", Excerpt(text), "\""); }

std::string OneOf(absl::Span<const absl::string_view> choices) {
  if (choices.size() < 2) return absl::StrJoin(choices, "");
  return absl::StrCat(absl::StrJoin(choices.first(choices.size() - 1), ", "), " or ",
                      choices.back());
}

std::optional<absl::string_view> Nearest(absl::string_view word,
                                         absl::Span<const absl::string_view> choices) {
  std::optional<absl::string_view> nearest;
  size_t least = word.size();
  for (const absl::string_view choice : choices) {
    if (word.size() > 2 * choice.size()) continue;
    const size_t distance = EditDistance(word, choice);
    const bool is_start = word.size() >= 3 && distance + word.size() == choice.size() &&
                          EditDistance(word, choice.substr(0, word.size())) == 0;
    const bool is_near = is_start || distance <= std::max<size_t>(1, choice.size() / 3);
    if (is_near && (!nearest || distance < least)) {
      nearest = choice;
      least = distance;
    }
  }
  return nearest;
}

std::string Suggest(absl::string_view word, absl::Span<const absl::string_view> choices) {
  if (const auto nearest = Nearest(word, choices)) {
    return absl::StrCat("did you mean \"", *nearest, "\"?");
  }
  return "write " + OneOf(choices);
}

std::string OverLimit(size_t count, absl::string_view things, size_t limit) {
  return absl::StrCat("has ", count, " ", things, "; the limit is ", limit);
}

}  // namespace slipway
