#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace slipway::experiment {

// A run of a template's text, or the value of one placeholder.
struct Piece {
  std::string text;
  // Empty for the template's own text.
  std::string parameter;
};

// Joins the pieces of a command for /bin/sh so that each value, which holds no NUL, is literal
// text of the word that it stands in: the shell neither splits, expands nor runs any of it.
//
// Where only quotes surround a value, it is quoted in place. After any construct that shells read
// in different ways, values go into variables that are set before the command. So were this code
// to misread a command, a value could be split, but never run.
//
// An error continues a sentence whose subject is the command.
absl::StatusOr<std::string> FillCommand(absl::Span<const Piece> pieces);

}  // namespace slipway::experiment
