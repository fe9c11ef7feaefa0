#include "common/shell/word_reader.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace slipway::shell {
namespace {

constexpr int kMaxNesting = 64;

bool EndsWord(char character) { return absl::StrContains(" \t\n;&|<>()", character); }

}  // namespace

void WordReader::Fail() {
  failed_ = true;
  text_ = "";
}

void WordReader::Enter() {
  if (++depth_ > kMaxNesting) Fail();
}

bool WordReader::LooksAt(absl::string_view symbol) const {
  return absl::StartsWith(absl::ClippedSubstr(text_, position_), symbol);
}

void WordReader::SkipBlanks() {
  while (LooksAt(" ") || LooksAt("\t") || LooksAt("\\\n")) position_ += LooksAt("\\") ? 2 : 1;
  if (LooksAt("#")) position_ = std::min(text_.find('\n', position_), text_.size());
}

void WordReader::SkipLines() {
  while (Take("\n")) SkipHereDocuments();
}

void WordReader::SkipHereDocuments() {
  for (const HereDocument& document : std::exchange(pending_, {})) {
    while (!at_end()) {
      const size_t end = std::min(text_.find('\n', position_), text_.size());
      absl::string_view line = text_.substr(position_, end - position_);
      position_ = end + 1;
      while (document.strips_tabs && absl::StartsWith(line, "\t")) line.remove_prefix(1);
      if (line == document.delimiter) break;
    }
  }
}

bool WordReader::Sees(absl::string_view symbol) {
  SkipBlanks();
  return LooksAt(symbol);
}

bool WordReader::Take(absl::string_view symbol) {
  if (!Sees(symbol)) return false;
  position_ += symbol.size();
  return true;
}

bool WordReader::SeesKeyword(absl::string_view keyword) {
  if (!Sees(keyword)) return false;
  const size_t after = position_ + keyword.size();
  return after == text_.size() || EndsWord(text_[after]);
}

bool WordReader::TakeKeyword(absl::string_view keyword) {
  return SeesKeyword(keyword) && Take(keyword);
}

absl::string_view WordReader::ReadWord() {
  SkipBlanks();
  const size_t begin = position_;
  while (!at_end()) {
    if (LooksAt("<(") || LooksAt(">(")) {
      ReadSubstitution();
    } else if (LooksAt("(") && position_ > begin &&
               absl::StrContains("=?*+@!", text_[position_ - 1])) {
      ReadParentheses();
    } else if (EndsWord(text_[position_])) {
      break;
    } else {
      ReadQuotedOrExpanded();
    }
  }
  return failed_ ? "" : absl::ClippedSubstr(text_, begin, position_ - begin);
}

// Any other character is passed alone.
void WordReader::ReadQuotedOrExpanded() {
  Enter();
  if (LooksAt("\\") || LooksAt("$$")) {
    position_ += 2;
  } else if (LooksAt("'")) {
    const size_t closing = text_.find('\'', position_ + 1);
    if (closing == absl::string_view::npos) Fail();
    position_ = closing + 1;
  } else if (LooksAt("$'")) {
    position_ += 2;
    while (!at_end() && !LooksAt("'")) position_ += LooksAt("\\") ? 2 : 1;
    if (at_end()) Fail();
    ++position_;
  } else if (LooksAt("\"")) {
    ReadUntil('"', /*nested_quotes=*/false);
  } else if (LooksAt("$((")) {
    position_ += 3;
    ReadArithmetic();
  } else if (LooksAt("$(")) {
    ReadSubstitution();
  } else if (LooksAt("${") || LooksAt("$[")) {
    ++position_;
    ReadUntil(LooksAt("{") ? '}' : ']', /*nested_quotes=*/true);
  } else if (LooksAt("`")) {
    ReadBackquotes();
  } else {
    ++position_;
  }
  Leave();
}

void WordReader::ReadUntil(char closing, bool nested_quotes) {
  ++position_;
  while (!at_end() && text_[position_] != closing) {
    if (!nested_quotes && (LooksAt("'") || LooksAt("$'"))) {
      ++position_;
    } else {
      ReadQuotedOrExpanded();
    }
  }
  if (at_end()) Fail();
  ++position_;
}

void WordReader::ReadSubstitution() {
  position_ += 2;
  std::vector<HereDocument> outer = std::exchange(pending_, {});
  read_commands_();
  if (!pending_.empty() || !Take(")")) Fail();
  pending_ = std::move(outer);
}

// Backslashes mean something else in backquotes, so such commands are passed unread.
void WordReader::ReadBackquotes() {
  size_t closing = ++position_;
  bool has_backslash = false;
  for (; closing < text_.size() && text_[closing] != '`'; ++closing) {
    if (text_[closing] != '\\') continue;
    has_backslash = true;
    ++closing;
  }
  if (closing >= text_.size()) return Fail();
  if (!has_backslash) {
    const absl::string_view whole = std::exchange(text_, text_.substr(0, closing));
    std::vector<HereDocument> outer = std::exchange(pending_, {});
    read_commands_();
    if (failed_ || !at_end()) return Fail();
    pending_ = std::move(outer);
    text_ = whole;
  }
  position_ = closing + 1;
}

// The elements of an array, or the alternatives of a pattern.
void WordReader::ReadParentheses() {
  Enter();
  ++position_;
  for (SkipLines(); !Take(")") && !failed_; SkipLines()) {
    if (!Take("|") && ReadWord().empty()) Fail();
  }
  Leave();
}

void WordReader::ReadArithmetic() {
  int open = 0;
  while (!at_end() && (open > 0 || !LooksAt(")"))) {
    if (LooksAt("(")) ++open;
    if (LooksAt(")")) --open;
    ReadQuotedOrExpanded();
  }
  if (!LooksAt("))")) Fail();
  position_ += 2;
}

void WordReader::ReadCondition() {
  for (SkipLines(); !TakeKeyword("]]") && !failed_; SkipLines()) {
    if (at_end()) Fail();
    if (ReadWord().empty()) ++position_;
  }
}

bool WordReader::ReadRedirection() {
  SkipBlanks();
  const size_t begin = position_;
  while (!at_end() && absl::ascii_isdigit(text_[position_])) ++position_;
  constexpr absl::string_view kOperators[] = {"<<<", "<<-", "&>>", "<<", ">>", "<&",
                                              ">&",  "<>",  ">|",  "&>", "<",  ">"};
  const auto* found =
      std::ranges::find_if(kOperators, [this](absl::string_view one) { return LooksAt(one); });
  if (found == std::end(kOperators) || LooksAt("<(") || LooksAt(">(")) {
    position_ = begin;
    return false;
  }
  position_ += found->size();
  const absl::string_view target = ReadWord();
  if (target.empty()) Fail();
  if (*found == "<<" || *found == "<<-") {
    pending_.push_back(
        {absl::StrReplaceAll(target, {{"'", ""}, {"\"", ""}, {"\\", ""}}), *found == "<<-"});
  }
  return true;
}

}  // namespace slipway::shell
