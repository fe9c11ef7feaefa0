#include "common/shell/outline.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/shell/word_reader.h"

namespace slipway::shell {
namespace {

constexpr absl::string_view kListEnds[] = {"}", "do", "done", "elif", "else", "esac", "fi", "then"};
// Commands whose failure is an answer, and no fault.
constexpr absl::string_view kTests[] = {"[",    "cmp",   "command", "diff", "grep", "hash",
                                        "kill", "pgrep", "read",    "test", "type", "which"};

bool IsAssignment(absl::string_view word) {
  const auto* end = std::ranges::find_if_not(
      word, [](char character) { return absl::ascii_isalnum(character) || character == '_'; });
  const absl::string_view rest = word.substr(end - word.begin());
  return end != word.begin() && (absl::StartsWith(rest, "=") || absl::StartsWith(rest, "+="));
}

// Recursive descent through bash's grammar. WordReader bounds the depth.
class OutlineParser {
 public:
  explicit OutlineParser(absl::string_view script)
      : script_(script), reader_(script, [this] { ReadTestedList(); }) {}

  std::optional<Outline> Parse() {
    ReadList();
    if (reader_.failed() || !reader_.at_end()) return std::nullopt;
    outline_.is_one_command = outline_.commands.size() == 1 && !has_structure_;
    return std::move(outline_);
  }

 private:
  bool SeesListEnd() {
    return reader_.Sees(")") || reader_.Sees(";;") || reader_.Sees(";&") || reader_.at_end() ||
           std::ranges::any_of(kListEnds, [this](auto end) { return reader_.SeesKeyword(end); });
  }

  void Expect(absl::string_view keyword) {
    if (!reader_.TakeKeyword(keyword)) reader_.Fail();
  }

  void ReadList() {
    reader_.Enter();
    size_t before_last = outline_.unchecked.size();
    for (reader_.SkipLines(); !SeesListEnd(); reader_.SkipLines()) {
      before_last = outline_.unchecked.size();
      const std::vector<absl::string_view> producers = ReadStatement();
      if (SeesListEnd() || reader_.Take(";") || reader_.Sees("\n")) {
        outline_.producers.insert(outline_.producers.end(), producers.begin(), producers.end());
        continue;
      }
      if (!reader_.Take("&")) reader_.Fail();
      outline_.ampersands.push_back(Part(reader_.position() - 1, reader_.position()));
      has_structure_ = true;
    }
    unchecked_before_last_statement_ = before_last;
    reader_.Leave();
  }

  // A list whose result may be looked at.
  void ReadTestedList() {
    const size_t before = outline_.unchecked.size();
    ReadList();
    outline_.unchecked.resize(before);
  }

  // Returns its producers if it is a single pipeline, and else records them.
  std::vector<absl::string_view> ReadStatement() {
    const size_t before = outline_.unchecked.size();
    std::vector<absl::string_view> producers;
    std::vector<absl::string_view> operands;
    bool is_list = false;
    while (true) {
      reader_.SkipBlanks();
      const size_t begin = reader_.position();
      const bool is_test = ReadPipeline(producers);
      if (reader_.Take("||")) {
        operands.clear();
      } else if (!reader_.Take("&&")) {
        break;
      } else if (!is_test) {
        operands.push_back(Part(begin, end_));
      }
      outline_.unchecked.resize(before);
      is_list = true;
      reader_.SkipLines();
    }
    outline_.unchecked.insert(outline_.unchecked.end(), operands.begin(), operands.end());
    if (!is_list) return producers;
    outline_.producers.insert(outline_.producers.end(), producers.begin(), producers.end());
    return {};
  }

  // This and the readers of commands return whether it is a test.
  bool ReadPipeline(std::vector<absl::string_view>& producers) {
    bool negated = false;
    while (reader_.SeesKeyword("!") || reader_.SeesKeyword("time")) {
      negated |= reader_.ReadWord() == "!";
      reader_.TakeKeyword("-p");
      has_structure_ = true;
    }
    while (true) {
      reader_.SkipBlanks();
      const size_t begin = reader_.position();
      const bool is_test = ReadCommand();
      if (reader_.Sees("||") || !(reader_.Take("|&") || reader_.Take("|"))) {
        return is_test || negated;
      }
      producers.push_back(Part(begin, end_));
      reader_.SkipLines();
    }
  }

  bool ReadCommand() {
    const bool is_test = reader_.Sees("((") || reader_.SeesKeyword("[[");
    if (!ReadCompound()) return ReadSimpleCommand();
    has_structure_ = true;
    end_ = reader_.position();
    while (reader_.ReadRedirection()) end_ = reader_.position();
    return is_test;
  }

  // False if none comes next.
  bool ReadCompound() {
    if (reader_.Take("((")) {
      reader_.ReadArithmetic();
    } else if (reader_.Take("(")) {
      ReadList();
      if (!reader_.Take(")")) reader_.Fail();
    } else if (reader_.TakeKeyword("{")) {
      ReadList();
      Expect("}");
    } else if (reader_.TakeKeyword("[[")) {
      reader_.ReadCondition();
    } else if (reader_.TakeKeyword("if")) {
      ReadIf();
    } else if (reader_.TakeKeyword("while") || reader_.TakeKeyword("until")) {
      ReadTestedList();
      ReadLoopBody();
    } else if (reader_.TakeKeyword("for") || reader_.TakeKeyword("select")) {
      ReadFor();
    } else if (reader_.TakeKeyword("case")) {
      ReadCase();
    } else if (reader_.TakeKeyword("function")) {
      reader_.ReadWord();
      ReadFunction();
    } else if (reader_.SeesKeyword("coproc")) {
      reader_.Fail();
    } else {
      return false;
    }
    return true;
  }

  void ReadIf() {
    for (bool more = true; more; more = reader_.TakeKeyword("elif")) {
      ReadTestedList();
      Expect("then");
      ReadList();
    }
    if (reader_.TakeKeyword("else")) ReadList();
    Expect("fi");
  }

  void ReadLoopBody() {
    Expect("do");
    ReadList();
    Expect("done");
  }

  void ReadFor() {
    if (reader_.Take("((")) {
      reader_.ReadArithmetic();
    } else {
      reader_.ReadWord();
      reader_.SkipLines();
      bool more = reader_.TakeKeyword("in");
      while (more) more = !reader_.ReadWord().empty();
    }
    reader_.Take(";");
    reader_.SkipLines();
    ReadLoopBody();
  }

  void ReadCase() {
    reader_.ReadWord();
    reader_.SkipLines();
    Expect("in");
    for (reader_.SkipLines(); !reader_.failed() && !reader_.TakeKeyword("esac");
         reader_.SkipLines()) {
      reader_.Take("(");
      for (bool more = true; more; more = reader_.Take("|")) reader_.ReadWord();
      if (!reader_.Take(")")) reader_.Fail();
      ReadList();
      if (!reader_.Take(";;&") && !reader_.Take(";;")) reader_.Take(";&");
    }
  }

  // From after its name. The result of its last statement is its caller's to look at.
  void ReadFunction() {
    if (reader_.Take("(") && !reader_.Take(")")) reader_.Fail();
    reader_.SkipLines();
    unchecked_before_last_statement_ = outline_.unchecked.size();
    reader_.Enter();
    ReadCommand();
    reader_.Leave();
    outline_.unchecked.resize(
        std::min(outline_.unchecked.size(), unchecked_before_last_statement_));
  }

  bool ReadSimpleCommand() {
    const size_t begin = reader_.position();
    size_t end = begin;
    std::vector<absl::string_view> words;
    while (true) {
      if (!reader_.ReadRedirection()) {
        const absl::string_view word = reader_.ReadWord();
        if (word.empty()) break;
        if (!words.empty() || !IsAssignment(word)) words.push_back(word);
      }
      end = reader_.position();
    }
    end_ = end;
    if (end == begin) reader_.Fail();
    if (words.size() == 1 && reader_.Sees("(")) {
      ReadFunction();
      return false;
    }
    const bool is_test = !words.empty() && std::ranges::count(kTests, words.front()) > 0;
    outline_.commands.push_back(std::move(words));
    return is_test;
  }

  absl::string_view Part(size_t begin, size_t end) const {
    return absl::ClippedSubstr(script_, begin, end - begin);
  }

  absl::string_view script_;
  WordReader reader_;
  Outline outline_;
  // Where the last command ended, before any blanks or comment.
  size_t end_ = 0;
  // Of the list that was read last.
  size_t unchecked_before_last_statement_ = 0;
  bool has_structure_ = false;
};

}  // namespace

std::optional<Outline> Outline::Read(absl::string_view script) {
  return OutlineParser(script).Parse();
}

std::string Quote(absl::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}), "'");
}

}  // namespace slipway::shell
