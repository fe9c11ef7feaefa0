#include "services/experiment/api/experiments.h"

#include <google/protobuf/util/message_differencer.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/mutex.h"
#include "common/base/stable_hash.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/rpc/trace.h"
#include "common/spec/credentials.h"
#include "common/spec/names.h"
#include "common/spec/process_settings.h"
#include "services/experiment/api/access.h"
#include "services/experiment/api/list_request.h"
#include "services/experiment/api/log_request.h"
#include "services/experiment/lifecycle/admission.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/scheduler/policy/quota.h"
#include "services/experiment/templates/forms.h"

namespace slipway::experiment {
namespace {

constexpr size_t kMaxRequestIdBytes = 128;
constexpr size_t kMaxLaunchContextBytes = 1 << 20;

// A caller that has given up would not learn of the job, and the target may not have checked it.
absl::Status RequireTimeToCommit() {
  constexpr absl::Duration kShortestCommit = absl::Milliseconds(5);
  if (absl::Now() + kShortestCommit < Trace::Current().deadline) return absl::OkStatus();
  return absl::DeadlineExceededError("the call ran out of time; nothing was changed");
}

absl::Status RequireId(const std::string& id) {
  return id.empty() ? BadRequest("id", "is required") : absl::OkStatus();
}

absl::Status CheckFields(const v1::CreateExperimentRequest& request) {
  if (request.source_case() == v1::CreateExperimentRequest::SOURCE_NOT_SET) {
    return BadRequest("spec", "is required; give a spec, or its JSON or YAML as text");
  }
  if (request.request_id().size() > kMaxRequestIdBytes) {
    return BadRequest("requestId", absl::StrCat("is longer than ", kMaxRequestIdBytes, " bytes"));
  }
  const v1::LaunchContext& context = request.launch_context();
  if (context.ByteSizeLong() > kMaxLaunchContextBytes) {
    return BadRequest("launchContext", "is larger than 1 MiB");
  }
  const std::string& directory = context.working_directory();
  if (!directory.empty() && (directory.front() != '/' || absl::StrContains(directory, '\0'))) {
    return BadRequest("launchContext.workingDirectory", "must be an absolute path");
  }
  for (const std::string& entry : context.environment()) {
    if (!absl::StrContains(entry, '=') || absl::StrContains(entry, '\0')) {
      return BadRequest("launchContext.environment", "each entry must be NAME=value, with no NUL");
    }
  }
  return CheckProcessSettings(context.process());
}

template <typename Request>
v1::ValidateSpecRequest ToValidation(const Request& request) {
  v1::ValidateSpecRequest validation;
  if (request.has_spec()) *validation.mutable_spec() = request.spec();
  if (request.has_text()) validation.set_text(request.text());
  *validation.mutable_overrides() = request.overrides();
  validation.set_keep_credentials(true);
  return validation;
}

// Ids that are made together begin alike, so that a commit rewrites one page of each index on them,
// and not one for each id.
std::string NewExperimentId() {
  constexpr int kIdsInRun = 64;
  constexpr size_t kLength = 12;
  constexpr size_t kSharedLength = 3;
  static Mutex mutex;
  static std::string shared;
  static int left = 0;
  const std::string random = RandomName(kLength);
  const MutexLock lock(mutex);
  if (left-- == 0) {
    shared = random.substr(0, kSharedLength);
    left = kIdsInRun - 1;
  }
  return absl::StrCat("x-", shared, random.substr(kSharedLength));
}

// A repeat of a request must come to the same name, or it would count as another spec.
std::string CloneName(const std::string& original, const std::string& request_id) {
  constexpr size_t kMaxStemBytes = 57;
  const std::string suffix =
      request_id.empty() ? RandomName(5) : absl::StrFormat("%05x", StableHash(request_id) >> 12);
  std::string stem = original.substr(0, kMaxStemBytes);
  while (!IsUtf8(stem)) stem.pop_back();
  return absl::StrCat(stem, "-", suffix);
}

absl::Status CheckEtag(const Record& record, const std::string& etag) {
  if (etag.empty() || etag == record.experiment().etag()) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat("etag: the spec has changed since \"", Abridge(etag, 40),
                                         "\"; get the experiment again, and redo the update"));
}

void NoteActor(const Caller& caller, Change& change) {
  for (v1::Event& event : change.events) event.set_actor(caller.user);
}

// A store that cannot be written cannot say so either.
void NoteTrouble(const absl::Status& trouble, v1::Experiment& experiment) {
  if (!absl::IsResourceExhausted(trouble) || IsTerminal(experiment.status().phase())) return;
  std::string& message = *experiment.mutable_status()->mutable_message();
  absl::StrAppend(&message, message.empty() ? "" : "; ",
                  "this may be out of date, as the disk of the store is full");
}

// The validator has the exact limit. This spares the copies on the way there.
template <typename Request>
absl::Status RequireFewOverrides(const Request& request) {
  constexpr int kFarTooMany = 10'000;
  if (request.overrides_size() < kFarTooMany) return absl::OkStatus();
  return BadRequest(
      "overrides", absl::StrCat("has ", request.overrides_size(), " items, which is far too many"));
}

void NoteOrigin(const Forms::Checked& form, Record& record) {
  v1::TemplateOrigin& origin = *record.mutable_experiment()->mutable_template_();
  origin.set_name(form.definition.name());
  origin.set_revision(form.definition.revision());
  *origin.mutable_params() = form.filling.params;
  if (!form.definition.built_in()) record.set_definition(form.definition.SerializeAsString());
}

}  // namespace

Experiments::Result Experiments::Create(const Caller& caller,
                                        const v1::CreateExperimentRequest& request) {
  return CreateFrom(caller, request, {});
}

Experiments::Result Experiments::Submit(const Caller& caller,
                                        const v1::SubmitTemplateRequest& request) {
  ASSIGN_OR_RETURN(const Forms::Checked form, forms_.Accept(caller, request));
  v1::CreateExperimentRequest create;
  *create.mutable_spec() = form.spec;
  create.set_request_id(request.request_id());
  create.set_validate_only(request.validate_only());
  *create.mutable_launch_context() = request.launch_context();
  Record record;
  NoteOrigin(form, record);
  Result result = CreateFrom(caller, create, std::move(record));
  return result.ok() ? result : form.filling.Blame(result.status());
}

Experiments::Result Experiments::CreateFrom(const Caller& caller,
                                            const v1::CreateExperimentRequest& request,
                                            Record record, const v1::Experiment& original) {
  RETURN_IF_ERROR(CheckFields(request));
  RETURN_IF_ERROR(RequireFewOverrides(request));
  v1::ValidateSpecRequest validation = ToValidation(request);
  validation.set_default_namespace(caller.DefaultNamespace());
  ASSIGN_OR_RETURN(const v1::ValidateSpecResponse valid, checker_.Validate(validation));
  const v1::Meta& meta = valid.spec().meta();
  RETURN_IF_ERROR(RequireSubmitter(caller, meta.namespace_()));

  if (request.request_id().empty())
    return Add(caller, request, valid, std::move(record), original, std::nullopt);
  // Repeats are rare, and the insert would find one. So it is looked for only when nothing is
  // stored.
  const RequestKey key{caller.user, meta.namespace_(), request.request_id()};
  Result result = Add(caller, request, valid, std::move(record), original, key);
  if (result.ok() && !request.validate_only()) return result;
  return Repeat(caller, key, valid.spec()).value_or(std::move(result));
}

Experiments::Result Experiments::Add(const Caller& caller,
                                     const v1::CreateExperimentRequest& request,
                                     const v1::ValidateSpecResponse& valid, Record record,
                                     const v1::Experiment& original,
                                     const std::optional<RequestKey>& key) {
  const v1::Meta& meta = valid.spec().meta();
  ASSIGN_OR_RETURN(*record.mutable_target(), queues_.ChooseTarget(meta.target()));
  RETURN_IF_ERROR(queues_.CheckPriority(caller, record.target(), meta));
  *record.mutable_launch_context() = request.launch_context();
  v1::Experiment& experiment = *record.mutable_experiment();
  experiment.set_id(NewExperimentId());
  experiment.set_owner(caller.user);
  *experiment.mutable_spec() = valid.spec();
  *experiment.mutable_warnings() = valid.warnings();
  RETURN_IF_ERROR(environments_.Resolve(experiment, original));
  Change change = Begin(record, absl::Now());
  NoteActor(caller, change);
  if (const auto closure = queues_.Closure(record.target(), meta.namespace_())) {
    NoteFirstWait(record, *closure, change);
  }
  RETURN_IF_ERROR(CheckWithTarget(record, request.validate_only()));
  if (request.validate_only()) {
    experiment.clear_id();
    experiment.clear_etag();
    experiment.clear_status();
    return experiment;
  }

  RETURN_IF_ERROR(RequireTimeToCommit());
  RETURN_IF_ERROR(write_gate_.RequireRoomForAnother());
  ASSIGN_OR_RETURN(const WriteGate::Pass pass, write_gate_.Enter());
  const Limits& limits = limits_.Of(meta.namespace_());
  Store::Admit admit = nullptr;
  if (limits.any()) admit = std::bind_front(ApplyLimits, limits);
  ASSIGN_OR_RETURN(const RecordPtr stored, Await([&](Store::Done done) {
                     store_.Insert(std::move(record), std::move(change), key, std::move(admit),
                                   std::move(done));
                   }));
  return stored->experiment();
}

std::optional<Experiments::Result> Experiments::Repeat(const Caller& caller, const RequestKey& key,
                                                       v1::ExperimentSpec spec) {
  ASSIGN_OR_RETURN(const std::optional<PastRequest> past, store_.FindRequest(key));
  if (!past) return std::nullopt;
  TakeCredentials(spec);
  const std::string used =
      absl::StrCat("requestId: \"", key.request_id, "\" has created ", past->experiment_id);
  if (!google::protobuf::util::MessageDifferencer::Equals(past->spec, spec)) {
    return absl::AlreadyExistsError(used + " from another spec; use a new id for a new job");
  }
  absl::StatusOr<Record> record = Find(caller, past->experiment_id);
  if (record.ok()) return Show(caller, std::move(*record->mutable_experiment()));
  if (!absl::IsNotFound(record.status())) return record.status();
  return absl::AlreadyExistsError(used + ", since deleted; use a new id to run it again");
}

absl::Status Experiments::CheckWithTarget(Record& record, bool dry_run) {
  // Otherwise the commit checks this.
  const std::string& snapshot = record.experiment().spec().code().snapshot();
  if (dry_run && !snapshot.empty()) RETURN_IF_ERROR(store_.CheckSnapshot(snapshot));
  if (!dry_run && queues_.IsUnreachable(record.target())) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      const Violations warnings,
      checker_.Check(record.target(), PlanOf(record, store_.installation_id()), dry_run));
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

absl::StatusOr<v1::ListExperimentsResponse> Experiments::List(
    const Caller& caller, const v1::ListExperimentsRequest& request) {
  ASSIGN_OR_RETURN(const ListQuery query, ToQuery(caller, request));
  ASSIGN_OR_RETURN(ListPage page, store_.List(query));
  v1::ListExperimentsResponse response;
  const absl::Status trouble = store_.write_trouble();
  for (v1::Experiment& one : page.experiments) {
    queues_.ShowWait(caller, one);
    NoteTrouble(trouble, one);
    // The query has seen to this, but a tenant's privacy should not rest on each store's SQL.
    if (!caller.MaySee(one.spec().meta().namespace_())) continue;
    response.mutable_experiments()->Add(std::move(one));
  }
  if (page.next != 0) response.set_next_page_token(PageToken(query, page.next));
  response.set_sequence(page.sequence);
  return response;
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

Experiments::Result Experiments::Show(const Caller& caller, Result result) {
  RETURN_IF_ERROR(result.status());
  ASSIGN_OR_RETURN(v1::Experiment shown, store_.WithAttempts(*std::move(result)));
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
  RETURN_IF_ERROR(CheckUpdateWithQueues(caller, draft, meta));
  RETURN_IF_ERROR(RequireOwnStorage(caller, before.owner(), valid.spec()));

  RETURN_IF_ERROR(experiment::Update(draft, caller.user, valid.spec(), {}, absl::Now()).status());
  *draft.mutable_experiment()->mutable_warnings() = valid.warnings();
  RETURN_IF_ERROR(environments_.Resolve(*draft.mutable_experiment(), before));
  RETURN_IF_ERROR(CheckWithTarget(draft, request.validate_only()));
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

Experiments::Result Experiments::Cancel(const Caller& caller,
                                        const v1::CancelExperimentRequest& request) {
  return Show(caller, Mutate(caller, request.id(), [](Record& record) {
                return experiment::Cancel(record, absl::Now());
              }));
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

Experiments::Result Experiments::Clone(const Caller& caller,
                                       const v1::CloneExperimentRequest& request) {
  RETURN_IF_ERROR(RequireFewOverrides(request));
  ASSIGN_OR_RETURN(Record original, Find(caller, request.id()));
  if (caller.user != original.experiment().owner()) ForgetSecrets(original);
  v1::CreateExperimentRequest create;
  *create.mutable_spec() = original.experiment().spec();
  Record record;
  record.set_has_other_author(original.has_other_author() ||
                              caller.user != original.experiment().owner());
  if (!request.params().empty()) {
    ASSIGN_OR_RETURN(const Forms::Checked form,
                     forms_.Refill(caller, original, request.params(), *create.mutable_spec()));
    NoteOrigin(form, record);
  } else if (original.experiment().has_template_()) {
    *record.mutable_experiment()->mutable_template_() = original.experiment().template_();
    record.set_definition(original.definition());
  }
  v1::Meta& meta = *create.mutable_spec()->mutable_meta();
  if (!request.name().empty()) {
    meta.set_name(request.name());
  } else if (meta.name() == original.experiment().spec().meta().name()) {
    meta.set_name(CloneName(meta.name(), request.request_id()));
  }
  *create.mutable_overrides() = request.overrides();
  create.set_request_id(request.request_id());
  create.set_validate_only(request.validate_only());
  *create.mutable_launch_context() = original.launch_context();
  *record.mutable_git_credentials() = original.git_credentials();
  return CreateFrom(caller, create, std::move(record), original.experiment());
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
