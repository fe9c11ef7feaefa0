// The calls of Experiments on several at once.

#include <set>

#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "services/experiment/api/access.h"
#include "services/experiment/api/experiments.h"
#include "services/experiment/api/list_request.h"
#include "services/experiment/api/write_request.h"
#include "services/experiment/model/experiment_id.h"
#include "services/experiment/model/experiment_view.h"

namespace slipway::experiment {
namespace {

absl::Status CheckBatchSize(absl::string_view field, int size) {
  constexpr int kMaxBatchSize = 1000;
  if (size == 0) return BadRequest(field, "is required");
  if (size <= kMaxBatchSize) return absl::OkStatus();
  return BadRequest(field, OverLimit(size, "items", kMaxBatchSize));
}

// Gathers a response in the view that was asked for, or the heaviest lighter one that fits.
class BatchResponse {
 public:
  explicit BatchResponse(v1::View view) { batch_.set_view(IsFull(view) ? v1::VIEW_FULL : view); }

  v1::View view() const { return batch_.view(); }

  void Add(v1::Experiment experiment) {
    ReduceTo(view(), experiment);
    bytes_ += static_cast<int64_t>(experiment.ByteSizeLong());
    *batch_.add_experiments() = std::move(experiment);
    while (bytes_ > kMaxShownBytes && view() != v1::VIEW_ID) {
      batch_.set_view(view() == v1::VIEW_FULL ? v1::VIEW_BASIC : v1::VIEW_ID);
      for (v1::Experiment& one : *batch_.mutable_experiments()) ReduceTo(view(), one);
      bytes_ = static_cast<int64_t>(batch_.ByteSizeLong());
    }
  }

  v1::ExperimentBatch Finish() && { return std::move(batch_); }

 private:
  v1::ExperimentBatch batch_;
  int64_t bytes_ = 0;
};

// Says which job of a batch an error is about.
absl::Status AboutJob(const v1::BatchCreateExperimentsRequest& request, size_t index,
                      const absl::Status& error) {
  return Within(absl::StrCat(request.text().empty() ? "requests[" : "documents[", index, "]"),
                error);
}

}  // namespace

absl::StatusOr<std::vector<v1::CreateExperimentRequest>> Experiments::RequestsOf(
    const v1::BatchCreateExperimentsRequest& batch) {
  std::vector<v1::CreateExperimentRequest> requests;
  if (batch.text().empty()) {
    RETURN_IF_ERROR(CheckBatchSize("requests", batch.requests_size()));
    if (!batch.request_id().empty() || !batch.overrides().empty()) {
      return BadRequest(batch.request_id().empty() ? "overrides" : "requestId",
                        "goes only with `text`; give each of `requests` its own");
    }
    requests.assign(batch.requests().begin(), batch.requests().end());
    return requests;
  }
  if (!batch.requests().empty()) return BadRequest("text", "cannot go with `requests`; keep one");
  RETURN_IF_ERROR(RequireFewOverrides(batch));
  ASSIGN_OR_RETURN(std::vector<std::string> texts, checker_.Split(batch.text()));
  for (std::string& text : texts) {
    v1::CreateExperimentRequest& request = requests.emplace_back();
    request.set_text(std::move(text));
    request.set_request_id(batch.request_id());
    if (!batch.request_id().empty() && requests.size() > 1) {
      absl::StrAppend(request.mutable_request_id(), "/", requests.size());
    }
  }
  return requests;
}

absl::StatusOr<v1::ExperimentBatch> Experiments::BatchCreate(
    const Caller& caller, const v1::BatchCreateExperimentsRequest& batch) {
  // What is shared, or grows in validation, would otherwise be held a thousand times.
  constexpr size_t kMaxBatchBytes = 64 << 20;
  RETURN_IF_ERROR(CheckView(batch.view()));
  ASSIGN_OR_RETURN(std::vector<v1::CreateExperimentRequest> requests, RequestsOf(batch));
  // For each job: the experiment that an earlier call made, or else one of `drafts`.
  std::vector<std::optional<v1::Experiment>> earlier(requests.size());
  std::vector<Validated> valids(requests.size());
  std::vector<std::string> ids(requests.size());
  Siblings siblings;
  std::vector<Insertion> drafts;
  std::set<std::pair<std::string, std::string>> keys;
  size_t bytes = 0;
  const auto validate = [&](size_t index) -> absl::Status {
    v1::CreateExperimentRequest& request = requests[index];
    if (request.validate_only()) return BadRequest("validateOnly", "goes on the batch as a whole");
    request.set_validate_only(batch.validate_only());
    request.mutable_overrides()->MergeFrom(batch.overrides());
    if (!request.has_launch_context()) *request.mutable_launch_context() = batch.launch_context();
    ASSIGN_OR_RETURN(valids[index], Validate(caller, request));
    request.clear_overrides();
    request.clear_source();
    const auto& [verdict, key] = valids[index];
    bytes += verdict.ByteSizeLong() + request.ByteSizeLong();
    if (key && !keys.emplace(key->name_space, key->request_id).second) {
      return BadRequest("requestId", "is that of an earlier job of this batch too");
    }
    if (std::optional<Result> repeat = key ? Repeat(caller, *key, verdict.spec()) : std::nullopt) {
      ASSIGN_OR_RETURN(earlier[index], *std::move(repeat));
      bytes += earlier[index]->ByteSizeLong();
    }
    ids[index] = earlier[index] ? earlier[index]->id() : NewExperimentId();
    Record& sibling = siblings.emplace(verdict.spec().meta().name(), Record())->second;
    sibling.mutable_experiment()->set_id(ids[index]);
    sibling.mutable_experiment()->set_owner(caller.user);
    *sibling.mutable_experiment()->mutable_spec() = verdict.spec();
    sibling.set_target(earlier[index]
                           ? earlier[index]->target()
                           : queues_.ChooseTarget(verdict.spec().meta().target()).value_or(""));
    return absl::OkStatus();
  };
  const auto draft = [&](size_t index) -> absl::Status {
    if (earlier[index]) return absl::OkStatus();
    Record record;
    record.mutable_experiment()->set_id(ids[index]);
    ASSIGN_OR_RETURN(drafts.emplace_back(),
                     Draft(caller, std::exchange(requests[index], {}),
                           std::exchange(valids[index], {}), std::move(record), {}, siblings));
    bytes += drafts.back().record.ByteSizeLong();
    return absl::OkStatus();
  };
  // A job may name one that comes after it.
  for (const auto& step : {std::function(validate), std::function(draft)}) {
    bytes = 0;
    for (size_t index = 0; index < requests.size(); ++index) {
      RETURN_IF_ERROR(AboutJob(batch, index, step(index)));
      if (bytes > kMaxBatchBytes) {
        return BadRequest("requests", "the jobs pass the limit of 64 MiB in all; send fewer");
      }
    }
  }
  RETURN_IF_ERROR(RefuseCycles(drafts));

  std::vector<RecordPtr> records;
  if (batch.validate_only()) {
    for (Insertion& one : drafts) {
      *one.record.mutable_experiment() = AsDryRun(one.record.experiment());
      records.push_back(std::make_shared<const Record>(std::move(one.record)));
    }
  } else if (!drafts.empty()) {
    absl::StatusOr<std::vector<RecordPtr>> stored = InsertAll(std::move(drafts));
    if (absl::IsAlreadyExists(stored.status())) {
      return absl::UnavailableError(
          "another call has just used one of the request ids; call again");
    }
    ASSIGN_OR_RETURN(records, std::move(stored));
  }
  BatchResponse response(batch.view());
  for (auto record = records.begin(); std::optional<v1::Experiment> & one : earlier) {
    response.Add(one ? *std::move(one) : v1::Experiment((*record++)->experiment()));
  }
  return std::move(response).Finish();
}

absl::StatusOr<v1::ExperimentBatch> Experiments::BatchGet(
    const Caller& caller, const v1::BatchGetExperimentsRequest& request) {
  RETURN_IF_ERROR(CheckView(request.view()));
  RETURN_IF_ERROR(CheckBatchSize("ids", request.ids_size()));
  BatchResponse response(request.view());
  for (const std::string& id : request.ids()) {
    ASSIGN_OR_RETURN(Record record, Find(caller, id));
    ASSIGN_OR_RETURN(v1::Experiment shown,
                     Show(caller, std::move(*record.mutable_experiment()), response.view()));
    response.Add(std::move(shown));
  }
  return std::move(response).Finish();
}

absl::StatusOr<v1::ExperimentBatch> Experiments::BatchCancel(
    const Caller& caller, const v1::BatchCancelExperimentsRequest& request) {
  RETURN_IF_ERROR(CheckView(request.view()));
  RETURN_IF_ERROR(CheckBatchSize("ids", request.ids_size()));
  ASSIGN_OR_RETURN(const Store::Mutation cancel, CancellationFor(request.reason()));
  for (const std::string& id : request.ids()) {
    ASSIGN_OR_RETURN(const Record record, Find(caller, id));
    RETURN_IF_ERROR(RequireChangeable(caller, record));
  }
  // One may end, or be deleted, after those checks.
  const auto cancel_if_unfinished = [&](Record& record) {
    Change change = record.deleted() ? Change() : cancel(record).value_or(Change());
    NoteActor(caller, change);
    return change;
  };
  // The last first, so that a job in the queue does not start in the place of an older one.
  std::vector<std::future<absl::StatusOr<RecordPtr>>> writes(request.ids_size());
  for (int index = request.ids_size() - 1; index >= 0; --index) {
    writes[index] = FutureOf<RecordPtr>([&](Store::Done done) {
      store_.Mutate(request.ids(index), cancel_if_unfinished, std::move(done));
    });
  }
  for (const auto& write : writes) write.wait();
  BatchResponse response(request.view());
  for (auto& write : writes) {
    ASSIGN_OR_RETURN(const RecordPtr record, write.get());
    ASSIGN_OR_RETURN(v1::Experiment shown, Show(caller, record->experiment(), response.view()));
    response.Add(std::move(shown));
  }
  return std::move(response).Finish();
}

}  // namespace slipway::experiment
