#include "services/experiment/store/sql/index_tables.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment::tables {

// The letters are a stored format. A label's key has no "=".
std::string TermOf(const Filter& test) {
  switch (test.field) {
    case Filter::Field::kTag:
      return "t" + test.text;
    case Filter::Field::kLabel:
      return absl::StrCat("l", test.key, "=", test.text);
    case Filter::Field::kTarget:
      return "g" + test.text;
    case Filter::Field::kReason:
      return absl::StrCat("r", test.number);
    default:
      return "";
  }
}

std::string AwaitsTerm(const std::string& id) { return "a" + id; }

std::string DirectoryTerm(const std::string& id) { return "d" + id; }

Terms TermsOf(const Record& record) {
  const v1::Meta& meta = record.experiment().spec().meta();
  Terms terms = {TermOf(Filter::Equals(Filter::Field::kTarget, record.target()))};
  if (const v1::Reason reason = record.experiment().status().reason();
      reason != v1::REASON_UNSPECIFIED) {
    terms.insert(TermOf(Filter::Equals(Filter::Field::kReason, reason)));
  }
  for (const std::string& tag : meta.tags()) {
    terms.insert(TermOf(Filter::Equals(Filter::Field::kTag, tag)));
  }
  for (const auto& [key, value] : meta.labels()) {
    terms.insert(TermOf({.field = Filter::Field::kLabel, .key = key, .text = value}));
  }
  if (AwaitsDependencies(record)) {
    for (const v1::Dependency& dependency : record.experiment().status().dependencies()) {
      if (!dependency.succeeded()) terms.insert(AwaitsTerm(dependency.id()));
    }
  }
  if (!record.resumed_ids().empty() && IsActive(record)) {
    terms.insert(DirectoryTerm(record.resumed_ids(0)));
  }
  return terms;
}

std::vector<std::string> IdsWithTerm(Sql& database, const std::string& term) {
  std::vector<std::string> ids;
  for (const auto row =
           database.Query("SELECT id FROM experiments WHERE ordinal IN "
                          "(SELECT ordinal FROM terms WHERE term = ?) ORDER BY ordinal",
                          term);
       row->Next();) {
    ids.emplace_back(row->Bytes(0));
  }
  return ids;
}

void ReplaceTerms(Sql& database, uint64_t ordinal, const Terms& before, const Terms& after) {
  for (const std::string& term : before) {
    if (after.contains(term)) continue;
    database.Execute("DELETE FROM terms WHERE term = ? AND ordinal = ?", term, ordinal);
  }
  for (const std::string& term : after) {
    if (before.contains(term)) continue;
    database.Execute("INSERT INTO terms VALUES (?, ?) ON CONFLICT DO NOTHING", term, ordinal);
  }
}

void IndexCreateTime(Sql& database, const Record& record) {
  const int64_t second = record.experiment().create_time().seconds();
  database.Execute(
      "INSERT INTO create_times VALUES (?1, coalesce((SELECT first_ordinal FROM create_times "
      "WHERE second > ?1 ORDER BY second LIMIT 1), ?2), ?2) ON CONFLICT DO NOTHING",
      second, record.arrival());
  database.Execute("UPDATE create_times SET last_ordinal = ? WHERE second >= ?", record.arrival(),
                   second);
}

OrdinalRange OrdinalsCreatedIn(Sql& database, const TimeRange& range) {
  if (!range.is_bounded()) return {1, std::numeric_limits<int64_t>::max() - 1};
  const int64_t first = database.QueryInteger(
      "SELECT first_ordinal FROM create_times WHERE second >= ? ORDER BY second LIMIT 1",
      absl::ToUnixSeconds(range.first));
  if (first == 0) return {1, 0};
  return {
      first,
      database.QueryInteger(
          "SELECT last_ordinal FROM create_times WHERE second <= ? ORDER BY second DESC LIMIT 1",
          absl::ToUnixSeconds(range.last))};
}

void PruneCreateTimes(Sql& database) {
  database.Execute(
      "DELETE FROM create_times WHERE second IN (SELECT second FROM create_times ORDER BY second "
      "LIMIT 10000) AND last_ordinal < (SELECT min(ordinal) FROM experiments)");
}

}  // namespace slipway::experiment::tables
