#include "services/experiment/store/sql/listing.h"

#include <algorithm>
#include <bit>
#include <map>

#include "common/base/status_macros.h"
#include "services/experiment/model/experiment_view.h"
#include "services/experiment/store/sql/attempt_table.h"
#include "services/experiment/store/sql/candidates.h"
#include "services/experiment/store/sql/tables.h"

namespace slipway::experiment::tables {
namespace {

// A record may be a megabyte, and a query's rows are in memory together.
constexpr int kMaxRecordsInQuery = 64;
// A search is long once it has made so many queries, counting each record that did not match as
// one.
constexpr int kLongSearch = 5000;

// By ordinal, less the tombstones.
absl::StatusOr<std::map<int64_t, v1::Experiment>> ReadListed(
    Sql& database, const std::vector<ListCursor>& places) {
  std::map<int64_t, v1::Experiment> found;
  if (places.empty()) return found;
  std::string sql = "SELECT ordinal, record FROM experiments WHERE ordinal IN (?";
  std::vector<Sql::Value> values = {places.front().ordinal};
  // Some are repeated, so that only a few statements are ever prepared.
  for (size_t index = 1; index < std::bit_ceil(places.size()); ++index) {
    sql += ", ?";
    values.emplace_back(places[index % places.size()].ordinal);
  }
  for (const auto row = database.RunQuery(sql + ")", values); row->Next();) {
    ASSIGN_OR_RETURN(Record record, ParseRecord(*row));
    if (!record.deleted()) found[row->Integer(0)] = std::move(*record.mutable_experiment());
  }
  return found;
}

bool ExperimentMatches(const Filter& filter, const v1::Experiment& experiment) {
  if (filter.empty()) return true;
  v1::Event subject;
  DescribeSubject(experiment, subject);
  return Matches(filter, subject);
}

absl::StatusOr<v1::Experiment> InView(Sql& database, v1::View view, v1::Experiment experiment) {
  if (IsFull(view)) return WithAttempts(database, std::move(experiment));
  v1::Attempt last = Summarize(*experiment.status().attempts().rbegin());
  ReduceTo(v1::VIEW_BASIC, experiment);
  *experiment.mutable_status()->add_attempts() = std::move(last);
  return experiment;
}

}  // namespace

absl::StatusOr<ListPage> List(Sql& database, const ListQuery& query) {
  ListPage page{.sequence = ReadHead(database).head};
  const std::unique_ptr<Candidates> candidates = Candidates::Of(database, query);
  int64_t bytes = 0;
  int effort = 0;
  do {
    // One more than the page holds tells whether another follows.
    const int wanted = query.limit - static_cast<int>(page.experiments.size()) + 1;
    Candidates::Batch batch = candidates->Next(std::min(wanted + effort, kMaxRecordsInQuery));
    effort += batch.queries;
    ASSIGN_OR_RETURN(auto experiments, ReadListed(database, batch.places));
    for (ListCursor& place : batch.places) {
      const auto found = experiments.find(place.ordinal);
      if (found == experiments.end() || !ExperimentMatches(query.filter, found->second)) {
        ++effort;
        continue;
      }
      if (std::ssize(page.experiments) >= query.limit) return page;
      ASSIGN_OR_RETURN(v1::Experiment shown,
                       InView(database, query.view, std::move(found->second)));
      bytes += static_cast<int64_t>(shown.ByteSizeLong());
      if (!page.experiments.empty() && bytes > kFullPageBytes) return page;
      page.experiments.push_back(std::move(shown));
      page.next = std::move(place);
    }
    page.next = std::move(batch.reached);
  } while (page.next && (!query.may_end_early || effort < kLongSearch));
  return page;
}

}  // namespace slipway::experiment::tables
