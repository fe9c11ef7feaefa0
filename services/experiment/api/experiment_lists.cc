// The call of Experiments that lists them, with the last values of their metrics if it is asked to.

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "services/experiment/api/experiments.h"
#include "services/experiment/api/list_request.h"
#include "services/experiment/model/experiment_view.h"

namespace slipway::experiment {
namespace {

// Each one's series are read from its submitter, for each page.
constexpr int kMostOrderedByMetric = 2000;
constexpr size_t kMostMetrics = 16;

// Sets `status.metrics` of each.
absl::Status AddMetrics(Store& store, TargetCurves& curves, const std::vector<std::string>& names,
                        std::vector<v1::Experiment>& experiments) {
  constexpr size_t kSourcesInRead = 100;
  if (names.empty()) return absl::OkStatus();
  struct Pending {
    std::vector<Record> records;
    std::vector<v1::Experiment*> shown;
  };
  const auto flush = [&](Pending pending) -> absl::Status {
    std::vector<const Record*> records;
    records.reserve(pending.records.size());
    for (const Record& record : pending.records) records.push_back(&record);
    if (records.empty()) return absl::OkStatus();
    const auto all = curves.Read(records, names, /*latest_only=*/true);
    if (absl::IsFailedPrecondition(all.status())) return absl::OkStatus();
    RETURN_IF_ERROR(all.status());
    for (size_t index = 0; index < records.size(); ++index) {
      auto& metrics = *pending.shown[index]->mutable_status()->mutable_metrics();
      for (const v1::Series& series : (*all)[index].series()) {
        if (!series.values().empty()) metrics[series.name()] = series.values(0);
      }
    }
    return absl::OkStatus();
  };
  std::map<std::string, Pending> by_target;
  for (v1::Experiment& experiment : experiments) {
    absl::StatusOr<Record> record = store.Get(experiment.id());
    if (absl::IsNotFound(record.status())) continue;
    RETURN_IF_ERROR(record.status());
    if (record->lacks_slot() && record->resumed_ids().empty()) continue;
    record->mutable_experiment()->clear_status();
    Pending& pending = by_target[record->target()];
    pending.records.push_back(*std::move(record));
    pending.shown.push_back(&experiment);
    if (pending.records.size() == kSourcesInRead)
      RETURN_IF_ERROR(flush(std::exchange(pending, {})));
  }
  for (auto& [target, pending] : by_target) RETURN_IF_ERROR(flush(std::move(pending)));
  return absl::OkStatus();
}

// All that match, newest first, with nothing but their ids.
absl::StatusOr<ListPage> ListWhole(Store& store, ListQuery query) {
  query = {.filter = std::move(query.filter), .view = v1::VIEW_ID, .limit = kMostOrderedByMetric};
  ListPage whole;
  do {
    ASSIGN_OR_RETURN(ListPage page, store.List(query));
    if (!query.cursor) whole.sequence = page.sequence;
    for (const v1::Experiment& one : page.experiments)
      whole.experiments.emplace_back().set_id(one.id());
    if (whole.experiments.size() > kMostOrderedByMetric) {
      return BadRequest("orderBy", absl::StrCat("a metric orders at most ", kMostOrderedByMetric,
                                                " experiments, and more match; add a filter"));
    }
    query.cursor = page.next;
  } while (query.cursor);
  return whole;
}

// Its cursor is the number of experiments before the page.
absl::StatusOr<ListPage> ListByMetric(Store& store, TargetCurves& curves, const ListQuery& query,
                                      const std::vector<std::string>& names) {
  ASSIGN_OR_RETURN(ListPage whole, ListWhole(store, query));
  RETURN_IF_ERROR(AddMetrics(store, curves, names, whole.experiments));
  std::ranges::stable_sort(whole.experiments, {}, [&query](const v1::Experiment& one) {
    const auto found = one.status().metrics().find(query.metric);
    if (found == one.status().metrics().end()) return std::pair(2, 0.0);
    if (std::isnan(found->second)) return std::pair(1, 0.0);
    return std::pair(0, query.descending ? -found->second : found->second);
  });
  ListPage page{.sequence = whole.sequence};
  int64_t bytes = 0;
  for (int64_t at = query.cursor ? query.cursor->ordinal : 0; at < std::ssize(whole.experiments);
       ++at) {
    if (std::ssize(page.experiments) == query.limit || bytes > kFullPageBytes / 2) {
      page.next = ListCursor{at};
      break;
    }
    absl::StatusOr<Record> record = store.Get(whole.experiments[at].id());
    if (absl::IsNotFound(record.status()) || (record.ok() && record->deleted())) continue;
    RETURN_IF_ERROR(record.status());
    ASSIGN_OR_RETURN(v1::Experiment shown, store.WithAttempts(record->experiment()));
    *shown.mutable_status()->mutable_metrics() = whole.experiments[at].status().metrics();
    bytes += static_cast<int64_t>(shown.ByteSizeLong());
    page.experiments.push_back(std::move(shown));
  }
  return page;
}

absl::StatusOr<ListPage> ListWithMetrics(Store& store, TargetCurves& curves, const ListQuery& query,
                                         std::vector<std::string> names) {
  if (names.size() > kMostMetrics) {
    return BadRequest("metrics", OverLimit(names.size(), "names", kMostMetrics));
  }
  if (!query.metric.empty()) {
    names.push_back(query.metric);
    return ListByMetric(store, curves, query, names);
  }
  ASSIGN_OR_RETURN(ListPage page, store.List(query));
  RETURN_IF_ERROR(AddMetrics(store, curves, names, page.experiments));
  return page;
}

}  // namespace

absl::StatusOr<v1::ListExperimentsResponse> Experiments::List(
    const Caller& caller, const v1::ListExperimentsRequest& request) {
  ASSIGN_OR_RETURN(const ListQuery query, ToQuery(caller, request, store_.keyring()));
  ASSIGN_OR_RETURN(ListPage page,
                   ListWithMetrics(store_, curves_, query,
                                   {request.metrics().begin(), request.metrics().end()}));
  v1::ListExperimentsResponse response;
  const absl::Status trouble = store_.write_trouble();
  for (v1::Experiment& one : page.experiments) {
    queues_.ShowWait(caller, one);
    NoteTrouble(trouble, one);
    // The query has seen to this, but a tenant's privacy should not rest on each store's SQL.
    if (!caller.MaySee(one.spec().meta().namespace_())) continue;
    ReduceTo(query.view, one);
    response.mutable_experiments()->Add(std::move(one));
  }
  if (page.next) response.set_next_page_token(PageToken(request, *page.next, store_.keyring()));
  response.set_sequence(page.sequence);
  return response;
}

}  // namespace slipway::experiment
