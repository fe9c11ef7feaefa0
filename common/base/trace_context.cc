#include "common/base/trace_context.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace slipway {
namespace {

bool IsLowerHex(absl::string_view text, size_t length) {
  return text.size() == length && text.find_first_not_of("0123456789abcdef") == text.npos;
}

bool IsTraceId(absl::string_view text, size_t length) {
  return IsLowerHex(text, length) && text.find_first_not_of('0') != text.npos;
}

}  // namespace

TraceContext TraceContext::From(absl::string_view parent, absl::string_view state) {
  constexpr size_t kMaxStateBytes = 512;
  if (parent.empty()) return {};
  // A later version may have more fields, and is passed on as version 0.
  const std::vector<absl::string_view> fields = absl::StrSplit(parent, absl::MaxSplits('-', 4));
  if (fields.size() < 4 || !IsLowerHex(fields[0], 2) || fields[0] == "ff" ||
      (fields[0] == "00" && fields.size() > 4) || !IsTraceId(fields[1], 32) ||
      !IsTraceId(fields[2], 16) || !IsLowerHex(fields[3], 2)) {
    return {};
  }
  const bool fits =
      state.size() <= kMaxStateBytes && std::ranges::all_of(state, absl::ascii_isprint);
  return {absl::StrCat("00-", fields[1], "-", fields[2], "-", fields[3]),
          std::string(fits ? state : "")};
}

}  // namespace slipway
