#include "services/experiment/templates/shell_command.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace slipway::experiment {
namespace {

// Stands for a placeholder in the text being read. No command can hold it.
constexpr char kHole = '\0';
constexpr int kMaxDepth = 64;
constexpr absl::string_view kSeparators = " \t\n;&|()<>";
constexpr std::array<absl::string_view, 9> kCommandOpeners = {
    "if", "then", "elif", "else", "do", "while", "until", "{", "!"};
constexpr std::array<absl::string_view, 9> kOtherKeywords = {
    "fi", "done", "case", "esac", "for", "in", "function", "select", "time"};

enum class Quoting { kNone, kSingle, kDouble, kHereDocument, kBraces };

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool Opens(absl::string_view word) { return std::ranges::count(kCommandOpeners, word) > 0; }

// Whether the value needs no quoting.
bool IsInert(const std::string& value) {
  const auto is_safe = [](char c) { return IsNameCharacter(c) || absl::StrContains("./:@%+-", c); };
  return !value.empty() && std::ranges::all_of(value, is_safe) && !Opens(value) &&
         std::ranges::count(kOtherKeywords, value) == 0;
}

bool IsInteger(absl::string_view value) {
  absl::ConsumePrefix(&value, "-");
  return !value.empty() && std::ranges::all_of(value, absl::ascii_isdigit);
}

std::string InSingleQuotes(absl::string_view value) {
  return absl::StrReplaceAll(value, {{"'", R"('\'')"}});
}

struct HereDocument {
  std::string delimiter;
  bool strips_tabs = false;
  bool quoted = false;
  // Where the delimiter is spelled in the output.
  size_t begin = 0;
  size_t end = 0;
};

// Copies a command, reading just enough of the shell's grammar to know each hole's quoting.
// NOLINTBEGIN(misc-no-recursion): the grammar nests, and kMaxDepth bounds it.
class CommandFiller {
 public:
  absl::StatusOr<std::string> Fill(absl::Span<const Piece> pieces) {
    std::string text;
    for (const Piece& piece : pieces) {
      if (absl::StrContains(piece.text, kHole)) {
        return absl::InvalidArgumentError("holds a NUL character; remove it");
      }
      text += piece.parameter.empty() ? piece.text : std::string(1, kHole);
      if (!piece.parameter.empty()) holes_.push_back(&piece);
    }
    rest_ = text;
    Script(/*in_parentheses=*/false);
    if (!error_.empty()) return absl::InvalidArgumentError(error_);
    return assignments_ + out_;
  }

 private:
  bool At(absl::string_view text) const { return absl::StartsWith(rest_, text); }
  bool IsHoleAt(size_t offset) const { return offset < rest_.size() && rest_[offset] == kHole; }

  absl::string_view Take(size_t length) {
    const absl::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void Copy(size_t length) { absl::StrAppend(&out_, Take(length)); }

  const Piece& TakeHole() {
    Take(1);
    const Piece* piece = holes_.front();
    holes_.pop_front();
    return *piece;
  }

  void Fail(std::string why) {
    if (error_.empty()) error_ = std::move(why);
    rest_ = "";
  }

  // Commands, up to the end or to the ")" that closes a substitution.
  void Script(bool in_parentheses) {
    std::string open;  // '(' for a subshell, 'c' for a case, whose patterns end in a lone ")".
    std::vector<HereDocument> pending;
    bool starts_command = true;
    while (!rest_.empty()) {
      const char c = rest_.front();
      if (At("\\\n")) {
        Copy(2);
      } else if (c == '#') {
        Comment();
      } else if (!absl::StrContains(kSeparators, c)) {
        const size_t begin = out_.size();
        while (!rest_.empty() && !absl::StrContains(kSeparators, rest_.front())) {
          Part(Quoting::kNone);
        }
        const absl::string_view word = absl::string_view(out_).substr(begin);
        if (starts_command && word == "case") open += 'c';
        if (starts_command && word == "esac" && open.ends_with('c')) open.pop_back();
        starts_command = starts_command && Opens(word);
      } else if (At("<<<")) {
        Copy(3);
      } else if (At("<<")) {
        pending.push_back(HereOperator());
      } else if (c == ')' && open.empty() && in_parentheses) {
        return;
      } else {
        if (c == '(') open += '(';
        if (c == ')' && open.ends_with('(')) open.pop_back();
        if (c == '(') only_quotes_ = false;
        starts_command = starts_command || absl::StrContains(";&|()\n", c);
        Copy(1);
        if (c != '\n') continue;
        for (const HereDocument& document : std::exchange(pending, {})) HereBody(document);
      }
    }
  }

  void Comment() {
    while (!rest_.empty() && !At("\n")) {
      IsHoleAt(0) ? absl::StrAppend(&out_, "{{", TakeHole().parameter, "}}") : Copy(1);
    }
  }

  // One character, escape, quotation or expansion.
  void Part(Quoting quoting) {
    if (++depth_ > kMaxDepth) Fail(absl::StrCat("nests deeper than ", kMaxDepth, " levels"));
    if (IsHoleAt(0)) {
      Hole(quoting);
    } else if (At("\\") && IsHoleAt(1)) {
      Take(1);
      if (quoting != Quoting::kNone) out_ += R"(\\)";
    } else if (At("\\")) {
      Copy(2);
    } else if (At("$")) {
      Dollar(quoting);
    } else if (At("`")) {
      Backquotes(quoting);
    } else if (quoting == Quoting::kNone && (At("'") || At("\""))) {
      Quotation();
    } else {
      Copy(1);
    }
    --depth_;
  }

  void Quotation() {
    const bool is_single = At("'");
    Copy(1);
    while (!rest_.empty() && !At(is_single ? "'" : "\"")) {
      if (!is_single) {
        Part(Quoting::kDouble);
      } else {
        IsHoleAt(0) ? Hole(Quoting::kSingle) : Copy(1);
      }
    }
    Copy(1);
  }

  void Dollar(Quoting quoting) {
    const size_t name_end =
        std::find_if_not(rest_.begin() + 1, rest_.end(), IsNameCharacter) - rest_.begin();
    if (IsHoleAt(1)) {
      out_ += '\\';
      Copy(1);
    } else if (name_end > 1 && IsHoleAt(name_end) && !absl::ascii_isdigit(rest_[1])) {
      absl::StrAppend(&out_, "${", Take(name_end).substr(1), "}");
    } else if (name_end > 1 || At("$$")) {
      Copy(2);
    } else if (At("$((")) {
      Arithmetic();
    } else if (At("$(")) {
      only_quotes_ = false;
      Copy(2);
      Script(/*in_parentheses=*/true);
      Copy(1);
    } else if (At("${")) {
      Braces(quoting);
    } else {
      if (At("$'") || At("$\"") || At("$[") || At("$\\")) only_quotes_ = false;
      Copy(1);
    }
  }

  void Braces(Quoting quoting) {
    Copy(2);
    while (!rest_.empty() && !At("}")) {
      if (!IsNameCharacter(rest_.front())) only_quotes_ = false;
      if (IsHoleAt(0)) {
        Hole(Quoting::kBraces);
      } else {
        Part(At("\"") ? Quoting::kNone : quoting);
      }
    }
    Copy(1);
  }

  void Arithmetic() {
    only_quotes_ = false;
    ++arithmetic_depth_;
    Copy(3);
    for (int open = 2; open > 0 && !rest_.empty();) {
      open += static_cast<int>(At("(")) - static_cast<int>(At(")"));
      Part(Quoting::kDouble);
    }
    --arithmetic_depth_;
  }

  // With a hole, `...` becomes $(...), whose text needs no second level of backslashes.
  void Backquotes(Quoting quoting) {
    only_quotes_ = false;
    const absl::string_view escaped = quoting == Quoting::kDouble ? "\\`$\"" : "\\`$";
    std::string body;
    size_t end = 1;
    for (; end < rest_.size() && rest_[end] != '`'; ++end) {
      if (rest_[end] == '\\' && end + 1 < rest_.size() &&
          absl::StrContains(escaped, rest_[end + 1])) {
        ++end;
      }
      body += rest_[end];
    }
    if (!absl::StrContains(body, kHole)) return Copy(end + 1);
    Take(end + 1);
    const absl::string_view after = std::exchange(rest_, body);
    out_ += "$( ";
    Script(/*in_parentheses=*/false);
    out_ += body.find_first_of("#\n") == std::string::npos ? " )" : "\n)";
    rest_ = error_.empty() ? after : "";
  }

  HereDocument HereOperator() {
    only_quotes_ = false;
    HereDocument document{.strips_tabs = At("<<-")};
    Copy(document.strips_tabs ? 3 : 2);
    Copy(rest_.find_first_not_of(" \t"));
    document.begin = out_.size();
    char quote = 0;
    while (!rest_.empty() && (quote != 0 || !absl::StrContains(kSeparators, rest_.front()))) {
      if (At("\\") && quote == 0) {
        document.quoted = true;
        Copy(1);
      } else if (quote == 0 ? At("'") || At("\"") : rest_.front() == quote) {
        document.quoted = true;
        quote = quote == 0 ? rest_.front() : '\0';
        Copy(1);
        continue;
      }
      if (IsHoleAt(0)) Fail("has a placeholder in the delimiter of a here-document; move it");
      absl::StrAppend(&document.delimiter, rest_.substr(0, 1));
      Copy(1);
    }
    document.end = out_.size();
    return document;
  }

  // With a hole, a quoted here-document becomes an unquoted one, where variables work.
  void HereBody(const HereDocument& document) {
    std::string body;
    absl::string_view last_line;
    while (!rest_.empty() && last_line.empty()) {
      const absl::string_view line = Take(std::min(rest_.find('\n'), rest_.size()) + 1);
      absl::string_view word = absl::StripSuffix(line, "\n");
      while (document.strips_tabs && absl::StartsWith(word, "\t")) word.remove_prefix(1);
      if (word == document.delimiter) {
        last_line = line;
      } else {
        absl::StrAppend(&body, line);
      }
    }
    if (!absl::StrContains(body, kHole)) return absl::StrAppend(&out_, body, last_line);
    if (document.quoted) {
      if (document.delimiter.empty() || !std::ranges::all_of(document.delimiter, IsNameCharacter)) {
        return Fail("has a placeholder in a here-document with an odd delimiter; use one like EOF");
      }
      std::string padded = document.delimiter;
      padded.resize(document.end - document.begin, ' ');
      out_.replace(document.begin, padded.size(), padded);
      body = absl::StrReplaceAll(body, {{"\\", R"(\\)"}, {"$", R"(\$)"}, {"`", R"(\`)"}});
    }
    const absl::string_view after = std::exchange(rest_, body);
    while (!rest_.empty()) Part(Quoting::kHereDocument);
    absl::StrAppend(&out_, last_line);
    rest_ = error_.empty() ? after : "";
  }

  void Hole(Quoting quoting) {
    const Piece& piece = TakeHole();
    // Arithmetic evaluates what it is given, however that is quoted.
    if (arithmetic_depth_ > 0 && !IsInteger(piece.text)) {
      Fail(absl::StrCat("has {{", piece.parameter, "}} in $((...)), where it must be an integer"));
    } else if (arithmetic_depth_ > 0 || MayStandBare(piece.text, quoting)) {
      out_ += piece.text;
    } else if (!only_quotes_) {
      Reference(piece, quoting);
    } else if (quoting == Quoting::kDouble) {
      out_ += absl::StrReplaceAll(
          piece.text, {{"\\", R"(\\)"}, {"$", R"(\$)"}, {"`", R"(\`)"}, {"\"", R"(\")"}});
    } else {
      const char* quote = quoting == Quoting::kSingle ? "" : "'";
      absl::StrAppend(&out_, quote, InSingleQuotes(piece.text), quote);
    }
  }

  bool MayStandBare(const std::string& value, Quoting quoting) const {
    if (quoting == Quoting::kHereDocument || quoting == Quoting::kBraces) return false;
    // Else it could name a file descriptor or a user's home, or spell a keyword with the next.
    const bool joins_syntax = At("<") || At(">") || IsHoleAt(0) || out_.ends_with('~');
    return IsInert(value) && (quoting != Quoting::kNone || !joins_syntax);
  }

  void Reference(const Piece& piece, Quoting quoting) {
    const auto [entry, is_new] =
        variables_.emplace(piece.parameter, absl::StrCat("slipway_value_", variables_.size() + 1));
    const std::string& name = entry->second;
    if (is_new) absl::StrAppend(&assignments_, name, "='", InSingleQuotes(piece.text), "'\n");
    if (quoting == Quoting::kDouble || quoting == Quoting::kHereDocument) {
      absl::StrAppend(&out_, "${", name, "}");
    } else {
      const char* quote = quoting == Quoting::kSingle ? "'" : "";
      absl::StrAppend(&out_, quote, "\"${", name, "}\"", quote);
    }
  }

  absl::string_view rest_;
  std::deque<const Piece*> holes_;
  // Nothing read so far leaves doubt about which quotes are open.
  bool only_quotes_ = true;
  int depth_ = 0;
  int arithmetic_depth_ = 0;
  // Parameter to variable.
  std::map<std::string, std::string> variables_;
  std::string assignments_;
  std::string out_;
  std::string error_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

absl::StatusOr<std::string> FillCommand(absl::Span<const Piece> pieces) {
  return CommandFiller().Fill(pieces);
}

}  // namespace slipway::experiment
