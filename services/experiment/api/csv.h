#pragma once

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace slipway::experiment {

// A cell as RFC 4180 has it. A spreadsheet would run text that begins like a formula, so that gets
// an apostrophe in front.
inline std::string CsvText(const std::string& text) {
  const bool is_formula = !text.empty() && absl::StrContains("=+-@\t\r", text.front());
  std::string safe = is_formula ? "'" + text : text;
  if (safe.find_first_of(",;\"\r\n") == std::string::npos) return safe;
  return absl::StrCat("\"", absl::StrReplaceAll(safe, {{"\"", "\"\""}}), "\"");
}

}  // namespace slipway::experiment
