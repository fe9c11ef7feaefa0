// The grammar is AIP-160's, less functions and words with no field. As there, OR binds more tightly
// than AND, and a space between two terms means AND.

#include <google/protobuf/descriptor.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "common/spec/filter.h"
#include "common/spec/violations.h"

namespace slipway {
namespace {

constexpr size_t kMaxFilterBytes = 4096;
constexpr int kMaxFilterTests = 64;
constexpr int kMaxFilterDepth = 16;

constexpr std::pair<absl::string_view, Filter::Field> kFilterFields[] = {
    {"labels", Filter::Field::kLabel},
    {"tags", Filter::Field::kTag},
    {"phase", Filter::Field::kPhase},
    {"reason", Filter::Field::kReason},
    {"owner", Filter::Field::kOwner},
    {"target", Filter::Field::kTarget},
    {"name", Filter::Field::kName},
    {"namespace", Filter::Field::kNamespace},
    {"id", Filter::Field::kId},
    {"createTime", Filter::Field::kCreateTime},
    {"startTime", Filter::Field::kStartTime},
    {"endTime", Filter::Field::kEndTime},
    {"type", Filter::Field::kType}};

// A value as it was written, less its quotes and the wildcards at its ends.
struct FilterValue {
  std::string text;
  bool any_before = false;
  bool any_after = false;

  bool is_wildcard() const { return any_before || any_after; }
};

Filter Negate(Filter filter) { return {Filter::Kind::kNot, {std::move(filter)}}; }

Filter Join(Filter::Kind kind, std::vector<Filter> operands) {
  return operands.size() == 1 ? std::move(operands.front()) : Filter{kind, std::move(operands)};
}

const google::protobuf::EnumDescriptor* EnumOf(Filter::Field field) {
  if (field == Filter::Field::kPhase) return v1::Phase_descriptor();
  if (field == Filter::Field::kReason) return v1::Reason_descriptor();
  return field == Filter::Field::kType ? v1::EventType_descriptor() : nullptr;
}

class FilterParser {
 public:
  FilterParser(absl::string_view text, FilterOver over) : whole_(text), rest_(text), over_(over) {}

  absl::StatusOr<Filter> ReadAll() {
    if (AtEnd()) return Filter();
    ASSIGN_OR_RETURN(Filter filter, ReadConjunction(0));
    if (!AtEnd()) return Error("this \")\" closes nothing");
    return filter;
  }

 private:
  absl::StatusOr<Filter> ReadConjunction(int depth) {
    if (depth > kMaxFilterDepth) return Error(OverLimit(depth, "levels", kMaxFilterDepth));
    std::vector<Filter> all;
    do {
      std::vector<Filter> any;
      do {
        ASSIGN_OR_RETURN(any.emplace_back(), ReadTerm(depth));
      } while (TakeKeyword("OR"));
      all.push_back(Join(Filter::Kind::kOr, std::move(any)));
    } while (TakeKeyword("AND") || (!AtEnd() && rest_.front() != ')'));
    return Join(Filter::Kind::kAnd, std::move(all));
  }

  absl::StatusOr<Filter> ReadTerm(int depth) {
    const bool negated = TakeKeyword("NOT") || Take("-");
    const bool is_group = Take("(");
    ASSIGN_OR_RETURN(Filter term, is_group ? ReadConjunction(depth + 1) : ReadRestriction());
    if (is_group && !Take(")")) return Error("a \")\" is missing");
    return negated ? Negate(std::move(term)) : term;
  }

  absl::StatusOr<Filter> ReadRestriction() {
    if (++tests_ > kMaxFilterTests) return Error(OverLimit(tests_, "tests", kMaxFilterTests));
    ASSIGN_OR_RETURN(Filter test, ReadField());
    absl::string_view sign;
    for (const absl::string_view known : {"<=", ">=", "!=", "=", "<", ">", ":"}) {
      if (sign.empty() && Take(known)) sign = known;
    }
    if (sign.empty()) return Error("write =, !=, :, <, <=, > or >=, and a value");
    if (Take("=")) return Error("write one \"=\" to compare");
    ASSIGN_OR_RETURN(const FilterValue value, ReadValue());
    if (test.field >= Filter::Field::kCreateTime) {
      RETURN_IF_ERROR(SetTime(sign, value, test));
    } else if (sign.front() == '<' || sign.front() == '>') {
      return Error(absl::StrCat("only times can be compared with ", sign));
    } else if (const auto* type = EnumOf(test.field)) {
      RETURN_IF_ERROR(SetNumber(*type, value, test));
    } else {
      RETURN_IF_ERROR(SetText(sign, value, test));
    }
    return sign == "!=" ? Negate(std::move(test)) : test;
  }

  absl::StatusOr<Filter> ReadField() {
    SkipSpace();
    const absl::string_view word = TakeUntil(" \t\r\n().=!<>:\"'");
    if (word.empty()) return Error("write a field, such as phase or labels.project");
    const std::string plain = absl::StrReplaceAll(word, {{"_t", "T"}});
    std::vector<absl::string_view> names;
    for (const auto& [name, field] : kFilterFields) {
      if (field == Filter::Field::kType && over_ != FilterOver::kEvents) continue;
      names.push_back(name);
      if (name != plain) continue;
      Filter test{.kind = Filter::Kind::kTest, .field = field};
      if (field != Filter::Field::kLabel || !absl::ConsumePrefix(&rest_, ".")) return test;
      if (IsAtQuote()) {
        ASSIGN_OR_RETURN(const FilterValue key, ReadValue());
        test.key = key.text;
      } else {
        test.key = std::string(TakeUntil(" \t\r\n()=!<>:"));
      }
      return test;
    }
    const std::string upper = absl::AsciiStrToUpper(word);
    if (word != upper && (upper == "AND" || upper == "OR" || upper == "NOT")) {
      return Error(absl::StrCat("write ", upper, " in capitals"));
    }
    return Error(absl::StrCat(Quote(word), " is not a field; ", Suggest(word, names)));
  }

  absl::StatusOr<FilterValue> ReadValue() {
    SkipSpace();
    const bool is_quoted = IsAtQuote();
    const std::string ends = is_quoted ? std::string(1, TakeByte()) : " \t\r\n()";
    FilterValue value;
    value.any_before = absl::ConsumePrefix(&rest_, "*");
    while (!rest_.empty() && !absl::StrContains(ends, rest_.front())) {
      if (value.any_after) {
        return Error("a * can stand only at a value's start or end; write \\* for a star");
      }
      const char byte = TakeByte();
      value.any_after = byte == '*';
      if (!value.any_after) value.text += byte == '\\' && !rest_.empty() ? TakeByte() : byte;
    }
    if (is_quoted && !absl::ConsumePrefix(&rest_, ends)) return Error("a quote is not closed");
    if (!is_quoted && value.text.empty() && !value.is_wildcard()) {
      return Error("a value is missing");
    }
    return value;
  }

  absl::Status SetText(absl::string_view sign, const FilterValue& value, Filter& test) const {
    if (test.field == Filter::Field::kLabel && test.key.empty()) {
      if (sign != ":" || value.is_wildcard()) {
        return Error("write labels.KEY = VALUE, or labels:KEY for any value");
      }
      test.key = value.text;
      test.relation = Filter::Relation::kEndsWith;
      return absl::OkStatus();
    }
    test.text = value.text;
    if (value.any_before) {
      test.relation = value.any_after ? Filter::Relation::kContains : Filter::Relation::kEndsWith;
    } else if (value.any_after) {
      test.relation = Filter::Relation::kStartsWith;
    }
    return absl::OkStatus();
  }

  // The name may lack its enum's prefix, and be in any letter case.
  absl::Status SetNumber(const google::protobuf::EnumDescriptor& type, const FilterValue& value,
                         Filter& test) const {
    const absl::string_view prefix = absl::StripSuffix(type.value(0)->name(), "UNSPECIFIED");
    const std::string upper = absl::AsciiStrToUpper(value.text);
    const std::string name = absl::StrCat(prefix, absl::StripPrefix(upper, prefix));
    if (const auto* found = type.FindValueByName(name); found != nullptr && !value.is_wildcard()) {
      test.number = found->number();
      return absl::OkStatus();
    }
    std::vector<absl::string_view> names;
    for (int index = 1; index < type.value_count(); ++index) {
      names.emplace_back(type.value(index)->name());
    }
    return Error(absl::StrCat(Quote(value.text), " is not known; ", Suggest(name, names)));
  }

  absl::Status SetTime(absl::string_view sign, const FilterValue& value, Filter& test) const {
    if (sign == ":" && value.is_wildcard() && value.text.empty()) {
      test.relation = Filter::Relation::kAfter;
      test.time = absl::InfinitePast();
      return absl::OkStatus();
    }
    if (value.is_wildcard() ||
        (!absl::ParseTime(absl::RFC3339_full, value.text, &test.time, nullptr) &&
         !absl::ParseTime("%E4Y-%m-%d", value.text, &test.time, nullptr))) {
      return Error(absl::StrCat(Quote(value.text),
                                " is not a time; write \"2030-01-31T12:00:00Z\" or 2030-01-31"));
    }
    if (sign.front() == '<') test.relation = Filter::Relation::kBefore;
    if (sign.front() == '>') test.relation = Filter::Relation::kAfter;
    if (sign == "<=") test.time += absl::Nanoseconds(1);
    if (sign == ">=") test.time -= absl::Nanoseconds(1);
    return absl::OkStatus();
  }

  void SkipSpace() { rest_ = absl::StripLeadingAsciiWhitespace(rest_); }
  bool IsAtQuote() const { return absl::StartsWith(rest_, "\"") || absl::StartsWith(rest_, "'"); }

  bool AtEnd() {
    SkipSpace();
    return rest_.empty();
  }

  char TakeByte() { return std::exchange(rest_, rest_.substr(1)).front(); }

  absl::string_view TakeUntil(absl::string_view ends) {
    const absl::string_view word = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool Take(absl::string_view sign) { return !AtEnd() && absl::ConsumePrefix(&rest_, sign); }

  bool TakeKeyword(absl::string_view keyword) {
    return !AtEnd() && rest_.substr(0, rest_.find_first_of(" \t\r\n(")) == keyword && Take(keyword);
  }

  absl::Status Error(absl::string_view problem) const {
    return BadRequest("filter",
                      absl::StrCat(problem, " (after byte ", whole_.size() - rest_.size(), ")"));
  }

  const absl::string_view whole_;
  absl::string_view rest_;
  const FilterOver over_;
  int tests_ = 0;
};

}  // namespace

absl::StatusOr<Filter> ParseFilter(absl::string_view text, FilterOver over) {
  if (text.size() > kMaxFilterBytes) {
    return BadRequest("filter", OverLimit(text.size(), "bytes", kMaxFilterBytes));
  }
  return FilterParser(text, over).ReadAll();
}

}  // namespace slipway
