// The calls of Experiments that make one new experiment.

#include <google/protobuf/util/message_differencer.h>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "common/base/stable_hash.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/credentials.h"
#include "common/spec/process_settings.h"
#include "services/experiment/api/access.h"
#include "services/experiment/api/experiments.h"
#include "services/experiment/api/write_request.h"
#include "services/experiment/lifecycle/admission.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/lifecycle/update.h"
#include "services/experiment/model/experiment_id.h"
#include "services/experiment/scheduler/policy/quota.h"
#include "services/experiment/sweeps/search_space.h"
#include "services/experiment/templates/forms.h"

namespace slipway::experiment {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr size_t kMaxRequestIdBytes = 128;
constexpr size_t kMaxLaunchContextBytes = 1 << 20;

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

// A repeat of a request must come to the same name, or it would count as another spec.
std::string CloneName(const std::string& original, const std::string& request_id) {
  constexpr size_t kMaxStemBytes = 57;
  const std::string suffix =
      request_id.empty() ? RandomName(5) : absl::StrFormat("%05x", StableHash(request_id) >> 12);
  std::string stem = original.substr(0, kMaxStemBytes);
  while (!IsUtf8(stem)) stem.pop_back();
  return absl::StrCat(stem, "-", suffix);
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

absl::StatusOr<Experiments::Validated> Experiments::Validate(
    const Caller& caller, const v1::CreateExperimentRequest& request) {
  RETURN_IF_ERROR(CheckFields(request));
  RETURN_IF_ERROR(RequireFewOverrides(request));
  v1::ValidateSpecRequest validation = ToValidation(request);
  validation.set_default_namespace(caller.DefaultNamespace());
  Validated valid;
  ASSIGN_OR_RETURN(valid.verdict, checker_.Validate(validation));
  const std::string& name_space = valid.verdict.spec().meta().namespace_();
  RETURN_IF_ERROR(RequireSubmitter(caller, name_space));
  if (!request.request_id().empty()) valid.key = {caller.user, name_space, request.request_id()};
  return valid;
}

Experiments::Result Experiments::CreateFrom(const Caller& caller,
                                            const v1::CreateExperimentRequest& request,
                                            Record record, const Record& original) {
  ASSIGN_OR_RETURN(const Validated valid, Validate(caller, request));
  const auto add = [&]() -> Result {
    std::vector<Insertion> one(1);
    ASSIGN_OR_RETURN(one.front(), Draft(caller, request, valid, std::move(record), original));
    if (request.validate_only()) return AsDryRun(one.front().record.experiment());
    const OperationHandle admission = queues_.AdmitWithInsert(one.front());
    ASSIGN_OR_RETURN(const std::vector<RecordPtr> stored, InsertAll(std::move(one)));
    return stored.front()->experiment();
  };
  Result result = add();
  // Repeats are rare, and the insert would find one. So it is looked for only when nothing is
  // stored.
  if (!valid.key || (result.ok() && !request.validate_only())) return result;
  return Repeat(caller, *valid.key, valid.verdict.spec()).value_or(std::move(result));
}

absl::StatusOr<Insertion> Experiments::Draft(const Caller& caller,
                                             const v1::CreateExperimentRequest& request,
                                             const Validated& valid, Record record,
                                             const Record& original, const Siblings& siblings) {
  const v1::ExperimentSpec& spec = valid.verdict.spec();
  if (spec.has_sweep()) {
    return BadRequest("sweep",
                      "makes it several experiments; send it by itself to CreateSweep "
                      "(POST /v1/sweeps), as `slipway run` does");
  }
  const v1::Meta& meta = spec.meta();
  ASSIGN_OR_RETURN(*record.mutable_target(),
                   queues_.ChooseTarget(meta.target().empty() ? record.target() : meta.target()));
  const bool resumes = !record.resumed_ids().empty();
  if (resumes) RETURN_IF_ERROR(RequireSameDirectory(original, record.target(), spec));
  RETURN_IF_ERROR(queues_.CheckPriority(caller, record.target(), meta));
  *record.mutable_launch_context() = request.launch_context();
  record.set_traceparent(Trace::Current().context.parent);
  record.set_tracestate(Trace::Current().context.state);
  v1::Experiment& experiment = *record.mutable_experiment();
  if (experiment.id().empty()) experiment.set_id(NewExperimentId());
  experiment.set_owner(caller.user);
  *experiment.mutable_spec() = spec;
  *experiment.mutable_warnings() = valid.verdict.warnings();
  RETURN_IF_ERROR(environments_.Resolve(experiment, original.experiment()));
  RETURN_IF_ERROR(ResolveDependencies(caller, original, siblings, record));
  Change change = Begin(record, absl::Now());
  if (resumes &&
      MessageDifferencer::Equals(experiment.spec().code(), original.experiment().spec().code())) {
    experiment.mutable_status()->set_code_commit(original.experiment().status().code_commit());
  }
  NoteActor(caller, change);
  if (const auto closure = queues_.Closure(record.target(), meta.namespace_())) {
    NoteFirstWait(record, *closure, change);
  }
  RETURN_IF_ERROR(CheckWithTarget(record, request.validate_only()));
  Insertion draft{std::move(record), std::move(change), valid.key};
  if (const Limits& limits = limits_.Of(meta.namespace_()); limits.any()) {
    draft.admit = std::bind_front(ApplyLimits, limits);
  }
  return draft;
}

absl::StatusOr<Record> Experiments::DraftPattern(const Caller& caller,
                                                 const v1::CreateExperimentRequest& request,
                                                 Validated valid, const std::string& sweep_id) {
  v1::ExperimentSpec whole = valid.verdict.spec();
  *valid.verdict.mutable_spec() = TrialSpec(whole, sweep_id, 1, SearchSpace(whole.sweep()).At(1));
  ASSIGN_OR_RETURN(Insertion first, Draft(caller, request, valid, {}, {}));
  Record pattern = std::move(first.record);
  v1::Experiment& experiment = *pattern.mutable_experiment();
  TakeCredentials(whole);
  *experiment.mutable_spec() = std::move(whole);
  experiment.clear_id();
  experiment.mutable_status()->clear_attempts();
  pattern.clear_revision();
  pattern.clear_outage();
  return pattern;
}

absl::StatusOr<std::vector<RecordPtr>> Experiments::InsertAll(std::vector<Insertion> drafts) {
  RETURN_IF_ERROR(RequireTimeToCommit());
  RETURN_IF_ERROR(write_gate_.RequireRoomFor(std::ssize(drafts)));
  ASSIGN_OR_RETURN(const WriteGate::Pass pass, write_gate_.Enter());
  return FutureOf<std::vector<RecordPtr>>(
             [&](Store::DoneAll done) { store_.InsertAll(std::move(drafts), std::move(done)); })
      .get();
}

std::optional<Experiments::Result> Experiments::Repeat(const Caller& caller, const RequestKey& key,
                                                       v1::ExperimentSpec spec) {
  ASSIGN_OR_RETURN(const std::optional<PastRequest> past, store_.FindRequest(key));
  if (!past) return std::nullopt;
  TakeCredentials(spec);
  const std::string used =
      absl::StrCat("requestId: \"", key.request_id, "\" has created ", past->experiment_id);
  if (!MessageDifferencer::Equals(past->spec, spec)) {
    return absl::AlreadyExistsError(used + " from another spec; use a new id for a new job");
  }
  absl::StatusOr<Record> record = Find(caller, past->experiment_id);
  if (record.ok()) return Show(caller, std::move(*record->mutable_experiment()));
  if (!absl::IsNotFound(record.status())) return record.status();
  return absl::AlreadyExistsError(used + ", since deleted; use a new id to run it again");
}

Experiments::Result Experiments::Clone(const Caller& caller,
                                       const v1::CloneExperimentRequest& request) {
  RETURN_IF_ERROR(RequireFewOverrides(request));
  ASSIGN_OR_RETURN(Record original, Find(caller, request.id()));
  if (caller.user != original.experiment().owner()) ForgetSecrets(original);
  RETURN_IF_ERROR(UnsealRecord(store_.keyring(), original));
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
  if (!original.experiment().sweep_id().empty()) meta.mutable_labels()->erase(kSweepLabel);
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
  return CreateFrom(caller, create, std::move(record), original);
}

}  // namespace slipway::experiment
