#include "gateway/json/members.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"

namespace slipway::gateway {
namespace {

class Scanner {
 public:
  explicit Scanner(absl::string_view json) : json_(json) {}

  // An object, or with no keys a list.
  absl::StatusOr<std::vector<JsonMember>> Members(bool has_keys) {
    std::vector<JsonMember> members;
    const char closer = has_keys ? '}' : ']';
    if (!Take(has_keys ? '{' : '[')) return Expected(has_keys ? "\"{\"" : "\"[\"");
    if (!Take(closer)) {
      do {
        if (std::ssize(members) == kMaxJsonValues) {
          return absl::InvalidArgumentError(
              absl::StrCat("the body passes the limit of ", kMaxJsonValues,
                           has_keys ? " keys in an object" : " items in a list"));
        }
        JsonMember& member = members.emplace_back();
        if (has_keys) RETURN_IF_ERROR(ReadKey(member));
        RETURN_IF_ERROR(ReadValue(member));
      } while (Take(','));
      if (!Take(closer)) return Expected(has_keys ? R"("," or "}")" : R"("," or "]")");
    }
    return members;
  }

  absl::Status End() {
    SkipSpace();
    return at_ < json_.size() ? Expected("the end of the body") : absl::OkStatus();
  }

 private:
  absl::Status ReadKey(JsonMember& member) {
    if (!Take('"')) return Expected("a key in double quotes");
    const size_t key_begin = at_;
    RETURN_IF_ERROR(SkipRestOfString());
    const absl::string_view key = json_.substr(key_begin, at_ - 1 - key_begin);
    // C's escapes differ from JSON's only for characters that no field's name has.
    if (!absl::CUnescape(key, &member.key)) member.key = std::string(key);
    return Take(':') ? absl::OkStatus() : Expected("\":\"");
  }

  absl::Status ReadValue(JsonMember& member) {
    SkipSpace();
    const size_t value_begin = at_;
    RETURN_IF_ERROR(SkipValue(member.size));
    member.value = json_.substr(value_begin, at_ - value_begin);
    return member.value.empty() ? Expected("a value") : absl::OkStatus();
  }

  absl::Status SkipValue(int& size) {
    std::string closers;
    while (at_ < json_.size()) {
      const char next = json_[at_];
      const bool closes = next == '}' || next == ']';
      if (closers.empty() && (closes || next == ',' || absl::ascii_isspace(next))) break;
      if (closes && next != closers.back()) break;
      ++at_;
      if (next == ',') ++size;
      if (closes) closers.pop_back();
      if (next == '{' || next == '[') closers += next == '{' ? '}' : ']';
      if (next == '"') RETURN_IF_ERROR(SkipRestOfString());
      if (std::ssize(closers) >= kMaxJsonDepth) {
        return absl::InvalidArgumentError(
            absl::StrCat("the body passes the limit of ", kMaxJsonDepth, " levels of nesting"));
      }
    }
    if (closers.empty()) return absl::OkStatus();
    return Expected(absl::StrCat("\"", closers.substr(closers.size() - 1), "\""));
  }

  absl::Status SkipRestOfString() {
    while (at_ < json_.size() && json_[at_] != '\n') {
      const char next = json_[at_++];
      if (next == '"') return absl::OkStatus();
      if (next == '\\' && at_ < json_.size()) ++at_;
    }
    return Expected("the closing quote");
  }

  void SkipSpace() {
    while (at_ < json_.size() && absl::ascii_isspace(json_[at_])) ++at_;
  }

  bool Take(char wanted) {
    SkipSpace();
    if (at_ == json_.size() || json_[at_] != wanted) return false;
    ++at_;
    return true;
  }

  absl::Status Expected(absl::string_view what) const {
    const absl::string_view before = json_.substr(0, at_);
    const size_t line_begin = before.rfind('\n') + 1;  // Zero if there is none.
    return absl::InvalidArgumentError(
        absl::StrCat("the body is not a JSON object: expected ", what, " at line ",
                     std::ranges::count(before, '\n') + 1, ", column ", at_ - line_begin + 1,
                     at_ == 0 ? "; if it is YAML, send Content-Type: application/yaml" : ""));
  }

  const absl::string_view json_;
  size_t at_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<JsonMember>> SplitJsonObject(absl::string_view json) {
  Scanner scanner(absl::StripPrefix(json, "\xEF\xBB\xBF"));
  ASSIGN_OR_RETURN(std::vector<JsonMember> members, scanner.Members(/*has_keys=*/true));
  RETURN_IF_ERROR(scanner.End());
  return members;
}

absl::StatusOr<std::vector<JsonMember>> SplitFirstJsonObject(absl::string_view json) {
  return Scanner(absl::StripPrefix(json, "\xEF\xBB\xBF")).Members(/*has_keys=*/true);
}

absl::StatusOr<std::vector<JsonMember>> SplitJsonList(absl::string_view json) {
  return Scanner(json).Members(/*has_keys=*/false);
}

}  // namespace slipway::gateway
