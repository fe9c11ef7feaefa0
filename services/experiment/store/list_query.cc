#include "services/experiment/store/list_query.h"

#include <algorithm>

#include "absl/functional/function_ref.h"

namespace slipway::experiment {
namespace {

bool HasIndex(const Filter& test) {
  if (test.relation != Filter::Relation::kEquals || test.field >= Filter::Field::kCreateTime) {
    return false;
  }
  return test.field != Filter::Field::kReason || test.number != v1::REASON_UNSPECIFIED;
}

// "Not this phase" is one of the others.
std::optional<Filter> IndexedNegation(const Filter& negated) {
  if (negated.kind != Filter::Kind::kTest || negated.field != Filter::Field::kPhase) {
    return std::nullopt;
  }
  Filter others{Filter::Kind::kOr};
  for (int phase = v1::PHASE_PENDING; phase <= v1::Phase_MAX; ++phase) {
    if (phase != negated.number) others.operands.push_back(Filter::Equals(negated.field, phase));
  }
  return others;
}

// Hands over the tests of `field` that every match must pass.
void ForEachRequired(const Filter& filter, Filter::Field field,
                     absl::FunctionRef<void(const Filter&)> take) {
  if (filter.kind == Filter::Kind::kTest && filter.field == field) take(filter);
  if (filter.kind != Filter::Kind::kAnd) return;
  for (const Filter& operand : filter.operands) ForEachRequired(operand, field, take);
}

}  // namespace

std::optional<Filter> IndexedPart(const Filter& filter) {
  if (filter.kind == Filter::Kind::kNot) return IndexedNegation(filter.operands.front());
  if (filter.kind == Filter::Kind::kTest) {
    return HasIndex(filter) ? std::optional(filter) : std::nullopt;
  }
  Filter part{filter.kind};
  for (const Filter& operand : filter.operands) {
    if (std::optional<Filter> indexed = IndexedPart(operand)) {
      part.operands.push_back(*std::move(indexed));
    } else if (filter.kind == Filter::Kind::kOr) {
      return std::nullopt;
    }
  }
  if (part.operands.empty()) return std::nullopt;
  return part;
}

TimeRange RangeOf(const Filter& filter, Filter::Field field) {
  TimeRange range;
  ForEachRequired(filter, field, [&range](const Filter& test) {
    if (test.relation != Filter::Relation::kBefore) range.first = std::max(range.first, test.time);
    if (test.relation != Filter::Relation::kAfter) range.last = std::min(range.last, test.time);
  });
  return range;
}

std::string NamePrefixOf(const Filter& filter) {
  std::string prefix;
  ForEachRequired(filter, Filter::Field::kName, [&prefix](const Filter& test) {
    const bool fixes_start = test.relation == Filter::Relation::kEquals ||
                             test.relation == Filter::Relation::kStartsWith;
    if (fixes_start && test.text.size() > prefix.size()) prefix = test.text;
  });
  return prefix;
}

}  // namespace slipway::experiment
