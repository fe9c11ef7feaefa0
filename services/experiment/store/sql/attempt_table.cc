#include "services/experiment/store/sql/attempt_table.h"

#include "common/base/status_macros.h"
#include "services/experiment/model/earlier_attempts.h"
#include "services/experiment/model/experiment_view.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/store/sql/parse.h"

namespace slipway::experiment::tables {

void StoreEarlierAttempts(Sql& database, Record& record) {
  for (const v1::Attempt& attempt : TakeEarlierAttempts(record)) {
    database.Execute("INSERT INTO attempts VALUES (?, ?, ?, ?)", record.experiment().id(),
                     attempt.number(), Sql::Blob{Summarize(attempt).SerializeAsString()},
                     Sql::Blob{attempt.SerializeAsString()});
  }
}

void RemoveAttempts(Sql& database, const Record& record) {
  if (LastAttempt(record).number() == 1) return;
  database.Execute("DELETE FROM attempts WHERE experiment_id = ?", record.experiment().id());
}

absl::StatusOr<v1::Experiment> WithAttempts(Sql& database, v1::Experiment experiment) {
  // A query's rows are in memory together.
  constexpr int kWholeInQuery = 16;
  constexpr int kSummariesInQuery = 1024;
  const std::string id = experiment.id();
  ExperimentView view(std::move(experiment));
  while (const int wanted = view.wanted()) {
    const auto row = database.Query(
        "SELECT CASE WHEN length(attempt) <= CAST(? AS BIGINT) THEN attempt ELSE summary END "
        "FROM attempts WHERE experiment_id = ? AND number <= ? ORDER BY number DESC LIMIT ?",
        view.room_for_whole(), id, wanted,
        view.room_for_whole() > 0 ? kWholeInQuery : kSummariesInQuery);
    while (view.wanted() > 0 && row->Next()) {
      ASSIGN_OR_RETURN(v1::Attempt attempt, Parse<v1::Attempt>(row->Bytes(0)));
      view.Add(std::move(attempt));
    }
    // It has been removed since its record was read.
    if (view.wanted() == wanted) return NoSuchExperiment(id);
  }
  return std::move(view).Finish();
}

absl::StatusOr<std::vector<v1::Attempt>> ListAttempts(Sql& database, const Record& record,
                                                      int first, int limit) {
  const std::string& id = record.experiment().id();
  const auto& held = record.experiment().status().attempts();
  std::vector<v1::Attempt> page;
  int64_t bytes = 0;
  for (int number = first; number <= LastAttempt(record).number() && std::ssize(page) < limit;
       ++number) {
    v1::Attempt attempt;
    if (number >= held[0].number()) {
      attempt = held[number - held[0].number()];
    } else {
      const auto row = database.Query(
          "SELECT attempt FROM attempts WHERE experiment_id = ? AND number = ?", id, number);
      if (!row->Next()) return NoSuchExperiment(id);
      ASSIGN_OR_RETURN(attempt, Parse<v1::Attempt>(row->Bytes(0)));
    }
    FitAttempt(attempt, kMaxShownBytes);
    bytes += static_cast<int64_t>(attempt.ByteSizeLong());
    if (!page.empty() && bytes > kFullPageBytes) break;
    page.push_back(std::move(attempt));
  }
  return page;
}

}  // namespace slipway::experiment::tables
