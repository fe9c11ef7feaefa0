#include "services/experiment/lifecycle/update.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/spec/credentials.h"
#include "common/spec/names.h"
#include "services/experiment/lifecycle/explanation.h"
#include "services/experiment/lifecycle/transition.h"
#include "services/experiment/model/demand.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

using google::protobuf::util::MessageDifferencer;

v1::ExperimentSpec WithoutLabels(v1::ExperimentSpec spec) {
  spec.mutable_meta()->clear_annotations();
  spec.mutable_meta()->clear_labels();
  spec.mutable_meta()->clear_tags();
  return spec;
}

// The spec less what no replica can see.
v1::ExperimentSpec WhatRuns(const v1::ExperimentSpec& whole) {
  v1::ExperimentSpec spec = WithoutLabels(whole);
  spec.clear_run_policy();
  spec.mutable_meta()->clear_name();
  spec.mutable_meta()->clear_target();
  spec.mutable_meta()->clear_priority();
  spec.mutable_meta()->clear_preemptible();
  for (auto& [role, task] : *spec.mutable_spec()) task.clear_name();
  return spec;
}

absl::Status CheckDeadlineChange(const Record& record, const v1::ExperimentSpec& spec) {
  const int promised = record.experiment().spec().run_policy().active_deadline_seconds();
  const int asked = spec.run_policy().active_deadline_seconds();
  if (!record.passed_by_deadline() || !HasOpenAttempt(record) || (asked > 0 && asked <= promised)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "runPolicy.activeDeadlineSeconds: cannot rise above ", promised,
      " during this attempt, which passed a job in the queue because it ends by then"));
}

v1::Naming NamingOf(const Record& record) {
  const v1::Meta& meta = record.experiment().spec().meta();
  v1::Naming naming;
  naming.set_name(meta.name());
  naming.set_target(record.target());
  *naming.mutable_tags() = meta.tags();
  *naming.mutable_labels() = meta.labels();
  return naming;
}

// So that a watch which the experiment matched before the update hears of it.
void NoteRenaming(const v1::Naming& before, const Record& record, Change& change) {
  if (MessageDifferencer::Equals(before, NamingOf(record))) return;
  for (v1::Event& event : change.events) {
    *event.mutable_previous() = before;
    for (const std::string& tag : before.tags()) {
      if (std::ranges::count(event.tags(), tag) == 0) event.add_removed_tags(tag);
    }
  }
}

}  // namespace

void ForgetSecrets(Record& record) {
  record.mutable_launch_context()->clear_environment();
  record.clear_git_credentials();
  record.clear_sealed_environment();
  record.clear_sealed_git_credentials();
}

void NextRevision(Record& record, v1::GitSource credentials) {
  record.set_revision(record.revision() + 1);
  record.mutable_experiment()->set_etag(absl::StrCat("r", record.revision()));
  record.mutable_experiment()->set_target(record.target());
  if (HasCredentials(credentials)) *record.mutable_git_credentials() = std::move(credentials);
}

bool OnlyRelabels(const Record& record, const v1::ExperimentSpec& spec) {
  return MessageDifferencer::Equals(WithoutLabels(spec), WithoutLabels(record.experiment().spec()));
}

bool MayChangeTarget(const Record& record) {
  return IsUnordered(record) && LastAttempt(record).number() == 1;
}

absl::StatusOr<Change> Update(Record& record, const std::string& user, v1::ExperimentSpec spec,
                              const google::protobuf::RepeatedPtrField<v1::Violation>& warnings,
                              absl::Time now) {
  v1::Experiment& experiment = *record.mutable_experiment();
  const bool relabels = OnlyRelabels(record, spec);
  if (!relabels && IsTerminal(experiment.status().phase())) return AlreadyFinished(record);
  if (!relabels && IsEnding(record)) {
    return absl::FailedPreconditionError(
        absl::StrCat(experiment.id(), " is being stopped for good: ", ExplainStop(record)));
  }
  v1::GitSource credentials = TakeCredentials(spec);
  if (!HasCredentials(credentials) && MessageDifferencer::Equals(spec, experiment.spec())) {
    return Change();
  }

  const bool moves = !spec.meta().target().empty() && spec.meta().target() != record.target();
  if (moves && !MayChangeTarget(record)) {
    return absl::FailedPreconditionError(
        "meta.target: cannot change, as the job has left the queue");
  }

  const bool restarts = !MessageDifferencer::Equals(WhatRuns(spec), WhatRuns(experiment.spec()));
  if (!restarts) RETURN_IF_ERROR(CheckDeadlineChange(record, spec));

  const v1::Naming before = NamingOf(record);
  Transition transition(record, now);
  if (moves) record.set_target(spec.meta().target());
  if (!relabels && HasOpenAttempt(record) && !record.queued()) {
    *record.mutable_outdated_demand() = DemandOf(record);
  }
  if (!MessageDifferencer::Equals(spec.code(), experiment.spec().code())) {
    transition.status().clear_code_commit();
  }
  // Another's command must not be handed the owner's secrets.
  if (restarts && user != experiment.owner()) {
    ForgetSecrets(record);
    record.set_has_other_author(true);
  }
  *experiment.mutable_spec() = std::move(spec);
  *experiment.mutable_warnings() = warnings;
  NextRevision(record, std::move(credentials));
  if (restarts) {
    record.clear_grown_memory();
    record.clear_failure_nodes();
  }
  if (IsUnordered(record) && (restarts || moves)) {
    *transition.attempt().mutable_grown_memory() = record.grown_memory();
    record.clear_wait();
    record.clear_outage();
    record.clear_claim_time();
    transition.Refresh();
  } else if (!restarts) {
    transition.Announce(v1::EVENT_TYPE_UPDATED, experiment.status().phase());
  } else if (HasOpenAttempt(record)) {
    transition.Stop(v1::REASON_UPDATED);
  } else {
    transition.OpenAttempt();
    transition.Refresh();
  }
  Change change = transition.Finish();
  NoteRenaming(before, record, change);
  return change;
}

absl::Status AlreadyFinished(const Record& record) {
  return absl::FailedPreconditionError(absl::StrCat(record.experiment().id(), " is ",
                                                    PhaseWord(record.experiment().status().phase()),
                                                    ", which is final; clone it to run it again"));
}

}  // namespace slipway::experiment
