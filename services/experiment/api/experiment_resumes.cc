// The call of Experiments that continues one.

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "services/experiment/api/access.h"
#include "services/experiment/api/experiments.h"
#include "services/experiment/api/write_request.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/sweeps/search_space.h"

namespace slipway::experiment {
namespace {

absl::Status RequireResumable(const Caller& caller, const Record& record) {
  const v1::Experiment& experiment = record.experiment();
  RETURN_IF_ERROR(RequireSubmitter(caller, experiment.spec().meta().namespace_()));
  if (caller.user != experiment.owner()) {
    return absl::PermissionDeniedError(absl::StrCat("the job directory of ", experiment.id(),
                                                    " belongs to ", experiment.owner(),
                                                    "; clone it, or have them resume it"));
  }
  if (!IsTerminal(experiment.status().phase())) {
    return absl::FailedPreconditionError(absl::StrCat(experiment.id(), " is ",
                                                      PhaseWord(experiment.status().phase()),
                                                      "; cancel it first, or wait for its end"));
  }
  if (!HasOpenAttempt(record)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(experiment.id(), " may still be running, as its target does not answer"));
}

}  // namespace

absl::Status Experiments::RequireSameDirectory(const Record& before, const std::string& target,
                                               const v1::ExperimentSpec& after) {
  const v1::ExperimentSpec& spec = before.experiment().spec();
  const auto refuse = [](const char* field) {
    return BadRequest(field,
                      "cannot change, as the job has the directory of an earlier one; clone "
                      "it for a fresh directory");
  };
  if (after.meta().namespace_() != spec.meta().namespace_()) return refuse("meta.namespace");
  if (target != before.target()) return refuse("meta.target");
  if (after.has_storage() != spec.has_storage() ||
      after.storage().name() != spec.storage().name() ||
      after.storage().job().sub_path() != spec.storage().job().sub_path()) {
    return refuse("storage");
  }
  return spec.has_code() && !after.has_code() ? refuse("code") : absl::OkStatus();
}

Experiments::Result Experiments::Resume(const Caller& caller,
                                        const v1::ResumeExperimentRequest& request) {
  constexpr int kMostRemembered = 200;
  RETURN_IF_ERROR(RequireFewOverrides(request));
  ASSIGN_OR_RETURN(Record original, Find(caller, request.id()));
  RETURN_IF_ERROR(RequireResumable(caller, original));
  RETURN_IF_ERROR(UnsealRecord(store_.keyring(), original));
  const v1::Experiment& earlier = original.experiment();

  v1::CreateExperimentRequest create;
  *create.mutable_spec() = earlier.spec();
  create.mutable_spec()->mutable_meta()->mutable_labels()->erase(kSweepLabel);
  *create.mutable_overrides() = request.overrides();
  create.set_request_id(request.request_id());
  create.set_validate_only(request.validate_only());
  *create.mutable_launch_context() = original.launch_context();

  Record record;
  record.set_target(original.target());
  record.set_has_other_author(original.has_other_author());
  *record.mutable_git_credentials() = original.git_credentials();
  record.set_definition(original.definition());
  if (earlier.has_template_())
    *record.mutable_experiment()->mutable_template_() = earlier.template_();
  record.mutable_experiment()->set_resumed_from(earlier.id());
  auto& ids = *record.mutable_resumed_ids() = original.resumed_ids();
  // The first names the directory.
  if (ids.size() == kMostRemembered) ids.erase(ids.begin() + 1);
  *ids.Add() = earlier.id();
  record.set_resumed_attempts(original.resumed_attempts() + LastAttempt(original).number());
  return CreateFrom(caller, create, std::move(record), original);
}

}  // namespace slipway::experiment
