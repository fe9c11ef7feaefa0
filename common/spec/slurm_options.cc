#include "common/spec/slurm_options.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"

namespace slipway {

std::string SlurmField::ProblemWith(absl::string_view text) const {
  constexpr size_t kMostBytes = 256;
  if (text.size() > kMostBytes) return OverLimit(text.size(), "bytes", kMostBytes);
  const auto is_allowed = [this](char one) {
    return absl::ascii_isalnum(one) || absl::StrContains("_.:@-", one) ||
           absl::StrContains(operators, one);
  };
  if (text.empty() ||
      (std::ranges::all_of(text, is_allowed) && text.front() != '-' && !NamesIn(text).empty())) {
    return "";
  }
  return absl::StrCat(Quote(text), " is not allowed; write ",
                      operators.empty() ? "a name" : "names",
                      R"( of letters, digits and "_.:@-", with no "-" first)",
                      operators.empty() ? "" : absl::StrCat(", joined by \"", operators, "\""));
}

std::vector<absl::string_view> SlurmField::NamesIn(absl::string_view text) const {
  std::vector<absl::string_view> names;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(operators, start), text.size());
    // In "a100*2", the number is a count of nodes.
    const absl::string_view name = text.substr(start, end - start);
    const bool is_count =
        start > 0 && text[start - 1] == '*' && std::ranges::all_of(name, absl::ascii_isdigit);
    if (!name.empty() && !is_count) names.push_back(name);
    start = end + 1;
  }
  return names;
}

}  // namespace slipway
