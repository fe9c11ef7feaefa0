#include "services/experiment/store/sql/matches.h"

#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"

namespace slipway::experiment::tables {

// One filter's index is walked backwards. SQLite has no statistics, so it is told which: that of
// the filter most likely to be narrow.
std::unique_ptr<Sql::Rows> SelectMatches(Sql& database, const ListQuery& query, int64_t before,
                                         int64_t count) {
  const bool has_phase = query.phase != v1::PHASE_UNSPECIFIED;
  const bool has_rare_phase = has_phase && query.phase != v1::PHASE_SUCCEEDED;
  bool has_index = !query.tag.empty() && query.name.empty() && !has_rare_phase;
  std::string sql = has_index
                        ? "SELECT listed.ordinal, record FROM tags listed CROSS JOIN experiments "
                          "WHERE listed.ordinal = experiments.ordinal AND phase != 0"
                        : "SELECT listed.ordinal, record FROM experiments listed WHERE phase != 0";
  std::vector<Sql::Value> values;
  const auto bind = [&](absl::string_view clause, Sql::Value value) {
    absl::StrAppend(&sql, clause);
    values.push_back(value);
  };
  const auto require = [&](const char* condition, Sql::Value value) {
    bind(absl::StrCat(" AND ", std::exchange(has_index, true) ? database.Hint("+") : "", condition),
         value);
  };
  if (!query.tag.empty()) {
    bind(has_index
             ? " AND tag = ?"
             : " AND EXISTS (SELECT 1 FROM tags WHERE tag = ? AND tags.ordinal = listed.ordinal)",
         query.tag);
  }
  if (!query.name.empty()) require("name = ?", query.name);
  if (has_rare_phase) require("phase = ?", int64_t{query.phase});
  if (!query.owner.empty()) require("owner = ?", query.owner);
  if (!query.name_space.empty()) require("namespace = ?", query.name_space);
  if (const size_t spaces = query.name_spaces.size(); spaces > 0) {
    require("namespace IN (?", query.name_spaces.front());
    // Some are repeated, so that only a few statements are ever prepared.
    for (size_t index = 1; index < std::bit_ceil(spaces); ++index) {
      bind(", ?", query.name_spaces[index % spaces]);
    }
    sql += ")";
  }
  if (has_phase && !has_rare_phase) require("phase = ?", int64_t{query.phase});
  bind(" AND listed.ordinal < ?", before);
  bind(" ORDER BY listed.ordinal DESC LIMIT ?", count);
  return database.RunQuery(sql, values);
}

}  // namespace slipway::experiment::tables
