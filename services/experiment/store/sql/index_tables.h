#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "services/experiment/model/record.pb.h"
#include "services/experiment/store/list_query.h"
#include "services/experiment/store/sql/sql.h"

// The tables that find experiments by what has no column. For the body of a transaction.
namespace slipway::experiment::tables {

// One for each tag and label, for the target and the reason, and for what links it to others.
using Terms = std::set<std::string>;
Terms TermsOf(const Record& record);
// The one that an equality asks for. Empty if its field has a column.
std::string TermOf(const Filter& test);

// That of the experiments which still wait for this one.
std::string AwaitsTerm(const std::string& id);
// That of the active experiments which have taken over the job directory of this one.
std::string DirectoryTerm(const std::string& id);

// Oldest first.
std::vector<std::string> IdsWithTerm(Sql& database, const std::string& term);

void ReplaceTerms(Sql& database, uint64_t ordinal, const Terms& before, const Terms& after);

// For records in the order of their ordinals.
void IndexCreateTime(Sql& database, const Record& record);

// Both ends are included.
struct OrdinalRange {
  int64_t first = 0;
  int64_t last = 0;
};
// It has every experiment that was created within `range`, even where the clock has gone back.
OrdinalRange OrdinalsCreatedIn(Sql& database, const TimeRange& range);

// Forgets the times from before the oldest experiment.
void PruneCreateTimes(Sql& database);

}  // namespace slipway::experiment::tables
