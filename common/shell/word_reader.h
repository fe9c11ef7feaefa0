#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace slipway::shell {

// Moves through a shell script by words and operators. It knows quoting, comments and
// here-documents, and leaves the commands inside a substitution to its owner.
class WordReader {
 public:
  // `read_commands` is called at the start of a substitution's commands, and must read them all.
  WordReader(absl::string_view text, std::function<void()> read_commands)
      : text_(text), read_commands_(std::move(read_commands)) {}

  size_t position() const { return position_; }
  bool at_end() const { return position_ >= text_.size(); }
  bool failed() const { return failed_; }

  // Gives up on the script: from now on the reader is at its end.
  void Fail();

  // Counts a level of nesting, and fails past a limit. Each call needs one of Leave.
  void Enter();
  void Leave() { --depth_; }

  // Passes spaces, continued lines and a comment.
  void SkipBlanks();
  // Also passes line ends, and the here-documents that they begin.
  void SkipLines();

  // These first pass blanks. A keyword must be a whole word.
  bool Sees(absl::string_view symbol);
  bool Take(absl::string_view symbol);
  bool SeesKeyword(absl::string_view keyword);
  bool TakeKeyword(absl::string_view keyword);

  // As it is written. Empty if an operator or the end comes first.
  absl::string_view ReadWord();
  // False if none comes next.
  bool ReadRedirection();
  // From after its "((" to after its "))".
  void ReadArithmetic();
  // From after its "[[" to after its "]]".
  void ReadCondition();

 private:
  struct HereDocument {
    std::string delimiter;
    bool strips_tabs = false;
  };

  bool LooksAt(absl::string_view symbol) const;
  // These begin at an opening mark, and end after the closing one.
  void ReadQuotedOrExpanded();
  void ReadUntil(char closing, bool nested_quotes);
  void ReadSubstitution();
  void ReadBackquotes();
  void ReadParentheses();
  void SkipHereDocuments();

  absl::string_view text_;
  std::function<void()> read_commands_;
  size_t position_ = 0;
  int depth_ = 0;
  bool failed_ = false;
  std::vector<HereDocument> pending_;
};

}  // namespace slipway::shell
