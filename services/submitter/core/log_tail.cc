#include "services/submitter/core/log_tail.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace slipway::submitter {
namespace {

std::vector<std::string> SecretLinesOf(const Job& job) {
  // Stars for anything shorter would make a log unreadable, and give the value away.
  constexpr size_t kShortest = 4;
  std::vector<std::string> lines;
  for (const auto& [variable, value] : job.plan.secrets()) {
    for (const absl::string_view line : absl::StrSplit(value, absl::ByAnyChar("\r\n"))) {
      const absl::string_view text = absl::StripAsciiWhitespace(line);
      if (text.size() >= kShortest) lines.emplace_back(text);
    }
  }
  return lines;
}

}  // namespace

std::vector<TailLine> MaskedTail(const LogStore& logs, const Job& job, const v1::Replica& replica,
                                 int lines) {
  return LastLines(logs.Directory(job.key(), {replica.role(), replica.index()}), lines,
                   SecretLinesOf(job));
}

}  // namespace slipway::submitter
