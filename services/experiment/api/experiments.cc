#include "services/experiment/api/experiments.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/wording.h"
#include "common/spec/names.h"
#include "services/experiment/api/access.h"
#include "services/experiment/api/log_request.h"
#include "services/experiment/api/write_request.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/lifecycle/update.h"
#include "services/experiment/model/experiment_view.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/templates/environments.h"

namespace slipway::experiment {
namespace {

absl::Status RequireId(const std::string& id) {
  return id.empty() ? BadRequest("id", "is required") : absl::OkStatus();
}

absl::Status CheckEtag(const Record& record, const std::string& etag) {
  if (etag.empty() || etag == record.experiment().etag()) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat("etag: the spec has changed since \"", Abridge(etag, 40),
                                         "\"; get the experiment again, and redo the update"));
}

}  // namespace

void Experiments::NoteTrouble(const absl::Status& trouble, v1::Experiment& experiment) {
  if (!absl::IsResourceExhausted(trouble) || IsTerminal(experiment.status().phase())) return;
  std::string& message = *experiment.mutable_status()->mutable_message();
  absl::StrAppend(&message, message.empty() ? "" : "; ",
                  "this may be out of date, as the disk of the store is full");
}

absl::Status Experiments::CheckWithTarget(Record& record, bool dry_run) {
  // Otherwise the commit checks this.
  const std::string& snapshot = record.experiment().spec().code().snapshot();
  if (dry_run && !snapshot.empty()) RETURN_IF_ERROR(store_.CheckSnapshot(snapshot));
  ASSIGN_OR_RETURN(internal::v1::AttemptPlan plan, vault_.WholePlanOf(record));
  if (!dry_run && queues_.IsUnreachable(record.target())) return absl::OkStatus();
  // A check needs no value, and what it says is shown.
  for (auto& [variable, value] : *plan.mutable_secrets()) value = "-";
  ASSIGN_OR_RETURN(const Violations warnings,
                   checker_.Check(record.target(), std::move(plan), dry_run));
  record.mutable_experiment()->mutable_warnings()->MergeFrom(warnings);
  return absl::OkStatus();
}

absl::StatusOr<Record> Experiments::Find(const Caller& caller, const std::string& id) {
  RETURN_IF_ERROR(RequireId(id));
  ASSIGN_OR_RETURN(Record record, store_.Get(id));
  RETURN_IF_ERROR(RequireVisible(caller, record));
  return record;
}

Experiments::Result Experiments::Get(const Caller& caller,
                                     const v1::GetExperimentRequest& request) {
  ASSIGN_OR_RETURN(Record record, Find(caller, request.id()));
  ASSIGN_OR_RETURN(v1::Experiment shown, Show(caller, std::move(*record.mutable_experiment())));
  NoteTrouble(store_.write_trouble(), shown);
  return shown;
}

absl::StatusOr<v1::ListAttemptsResponse> Experiments::ListAttempts(
    const Caller& caller, const v1::ListAttemptsRequest& request) {
  constexpr int kMaxPageSize = 100;
  if (request.page_size() < 0) return BadRequest("pageSize", "cannot be negative");
  if (request.first_number() < 0)
    return BadRequest("firstNumber", "is negative; attempts count from 1");
  int first = std::max(request.first_number(), 1);
  if (!request.page_token().empty() &&
      (!absl::SimpleAtoi(request.page_token(), &first) || first < 1)) {
    return BadRequest("pageToken", "is not the nextPageToken of an earlier page");
  }
  ASSIGN_OR_RETURN(const Record record, Find(caller, request.id()));
  const int limit =
      request.page_size() == 0 ? kMaxPageSize : std::min(request.page_size(), kMaxPageSize);
  ASSIGN_OR_RETURN(std::vector<v1::Attempt> page, store_.ListAttempts(record, first, limit));
  v1::ListAttemptsResponse response;
  if (!page.empty() && page.back().number() < LastAttempt(record).number()) {
    response.set_next_page_token(absl::StrCat(page.back().number() + 1));
  }
  for (v1::Attempt& attempt : page) *response.add_attempts() = std::move(attempt);
  return response;
}

absl::StatusOr<v1::StreamLogsRequest> Experiments::ResolveLogs(
    const Record& record, const v1::StreamLogsRequest& request) {
  const int latest = LastAttempt(record).number();
  if (request.attempt() < 0) return BadRequest("attempt", "is negative; attempts count from 1");
  if (request.attempt() > latest) {
    return absl::NotFoundError(absl::StrCat("attempt: there is no attempt ", request.attempt(),
                                            "; the latest is ", latest));
  }
  if (request.attempt() == 0 || request.attempt() == latest) {
    return ResolveLogRequest(record, LastAttempt(record), request);
  }
  ASSIGN_OR_RETURN(const auto earlier, store_.ListAttempts(record, request.attempt(), 1));
  return ResolveLogRequest(record, earlier.front(), request);
}

Experiments::Result Experiments::Show(const Caller& caller, Result result, v1::View view) {
  if (result.ok() && IsFull(view)) result = store_.WithAttempts(*std::move(result));
  ASSIGN_OR_RETURN(v1::Experiment shown, std::move(result));
  queues_.ShowWait(caller, shown);
  return shown;
}

absl::Status Experiments::CheckUpdateWithQueues(const Caller& caller, const Record& record,
                                                const v1::Meta& meta) {
  const bool moves = !meta.target().empty() && meta.target() != record.target();
  if (moves && !MayChangeTarget(record)) {
    return BadRequest("meta.target",
                      "cannot change once the job has left the queue, as its target keeps its logs "
                      "and files; clone the experiment onto the other one");
  }
  ASSIGN_OR_RETURN(const std::string target, moves ? queues_.ChooseTarget(meta.target())
                                                   : checker_.ResolveTarget(record.target()));
  const bool rises = meta.priority() > record.experiment().spec().meta().priority();
  return moves || rises ? queues_.CheckPriority(caller, target, meta) : absl::OkStatus();
}

absl::Status Experiments::CheckLinks(const Record& record, const v1::ExperimentSpec& spec) {
  if (spec.has_sweep())
    return BadRequest("sweep", "cannot be added to an experiment; submit the spec anew");
  if (!std::ranges::equal(spec.meta().after(), record.experiment().spec().meta().after())) {
    return BadRequest("meta.after", "cannot change; clone the experiment with other dependencies");
  }
  const std::string& target = spec.meta().target().empty() ? record.target() : spec.meta().target();
  return record.resumed_ids().empty() ? absl::OkStatus()
                                      : RequireSameDirectory(record, target, spec);
}

absl::Status Experiments::TryUpdate(const Caller& caller, const v1::ValidateSpecResponse& valid,
                                    bool dry_run, Record& draft) {
  const v1::Experiment before = draft.experiment();
  // That is of no concern to a target, which may be gone by now.
  const bool relabels = OnlyRelabels(draft, valid.spec());
  if (!relabels) {
    RETURN_IF_ERROR(CheckLinks(draft, valid.spec()));
    RETURN_IF_ERROR(CheckUpdateWithQueues(caller, draft, valid.spec().meta()));
    RETURN_IF_ERROR(RequireOwnStorage(caller, before.owner(), valid.spec()));
  }
  RETURN_IF_ERROR(
      experiment::Update(draft, caller.user, valid.spec(), before.warnings(), absl::Now())
          .status());
  if (relabels) return absl::OkStatus();
  *draft.mutable_experiment()->mutable_warnings() = valid.warnings();
  RETURN_IF_ERROR(environments_.Resolve(*draft.mutable_experiment(), before));
  return CheckWithTarget(draft, dry_run);
}

Experiments::Result Experiments::Update(const Caller& caller,
                                        const v1::UpdateExperimentRequest& request) {
  RETURN_IF_ERROR(RequireFewOverrides(request));
  ASSIGN_OR_RETURN(Record draft, Find(caller, request.id()));
  RETURN_IF_ERROR(RequireChangeable(caller, draft));
  RETURN_IF_ERROR(CheckEtag(draft, request.etag()));
  const v1::Experiment before = draft.experiment();
  const bool has_source = request.has_spec() || request.has_text();
  const bool has_mask = !request.update_mask().paths().empty();
  if (!has_source && request.overrides().empty()) {
    return BadRequest("spec", "is required; give a spec, its text, or overrides");
  }

  v1::ValidateSpecRequest validation = ToValidation(request);
  validation.set_default_namespace(before.spec().meta().namespace_());
  if (!has_source) *validation.mutable_spec() = before.spec();
  if (has_mask) {
    *validation.mutable_base() = before.spec();
    *validation.mutable_update_mask() = request.update_mask();
  }
  ASSIGN_OR_RETURN(const v1::ValidateSpecResponse valid, checker_.Validate(validation));
  const v1::Meta& meta = valid.spec().meta();
  if (meta.namespace_() != before.spec().meta().namespace_()) {
    return BadRequest("meta.namespace", "cannot change; clone the experiment into the other one");
  }
  RETURN_IF_ERROR(TryUpdate(caller, valid, request.validate_only(), draft));
  if (request.validate_only()) {
    draft.mutable_experiment()->set_etag(before.etag());
    return store_.WithAttempts(draft.experiment());
  }

  RETURN_IF_ERROR(RequireTimeToCommit());
  ASSIGN_OR_RETURN(const WriteGate::Pass pass, write_gate_.Enter());
  // A spec made from the one that was read must not overwrite a later one.
  const std::string& etag = has_mask || !has_source ? before.etag() : request.etag();
  const auto update = [&](Record& record) -> absl::StatusOr<Change> {
    RETURN_IF_ERROR(CheckEtag(record, etag));
    const bool renames =
        valid.spec().environment().name() != record.experiment().spec().environment().name();
    ASSIGN_OR_RETURN(Change change, experiment::Update(record, caller.user, valid.spec(),
                                                       draft.experiment().warnings(), absl::Now()));
    if (renames) {
      *record.mutable_experiment()->mutable_resolved_environment() =
          draft.experiment().resolved_environment();
    }
    return change;
  };
  return Show(caller, Mutate(caller, request.id(), update));
}

absl::StatusOr<Store::Mutation> Experiments::CancellationFor(const std::string& reason) {
  constexpr size_t kMaxBytes = 500;
  if (reason.size() > kMaxBytes)
    return BadRequest("reason", OverLimit(reason.size(), "bytes", kMaxBytes));
  return [reason](Record& record) { return experiment::Cancel(record, absl::Now(), reason); };
}

Experiments::Result Experiments::Cancel(const Caller& caller,
                                        const v1::CancelExperimentRequest& request) {
  ASSIGN_OR_RETURN(const Store::Mutation cancel, CancellationFor(request.reason()));
  return Show(caller, Mutate(caller, request.id(), cancel));
}

Experiments::Result Experiments::Delete(const Caller& caller,
                                        const v1::DeleteExperimentRequest& request) {
  // The attempts of a finished experiment may be gone right after the commit.
  ASSIGN_OR_RETURN(Record record, Find(caller, request.id()));
  ASSIGN_OR_RETURN(v1::Experiment before,
                   store_.WithAttempts(std::move(*record.mutable_experiment())));
  ASSIGN_OR_RETURN(v1::Experiment deleted, Mutate(caller, request.id(), [](Record& stored) {
                     return experiment::Delete(stored, absl::Now());
                   }));
  auto& attempts = *before.mutable_status()->mutable_attempts();
  const v1::Attempt& last = *deleted.status().attempts().rbegin();
  if (last.number() != attempts.size()) return store_.WithAttempts(std::move(deleted));
  if (!attempts.rbegin()->summarized()) *attempts.rbegin() = last;
  deleted.mutable_status()->mutable_attempts()->Swap(&attempts);
  return deleted;
}

Experiments::Result Experiments::Mutate(const Caller& caller, const std::string& id,
                                        const Store::Mutation& mutation) {
  RETURN_IF_ERROR(RequireId(id));
  const auto guarded = [&](Record& record) -> absl::StatusOr<Change> {
    RETURN_IF_ERROR(RequireChangeable(caller, record));
    ASSIGN_OR_RETURN(Change change, mutation(record));
    NoteActor(caller, change);
    return change;
  };
  ASSIGN_OR_RETURN(const RecordPtr record,
                   Await([&](Store::Done done) { store_.Mutate(id, guarded, std::move(done)); }));
  return record->experiment();
}

}  // namespace slipway::experiment
