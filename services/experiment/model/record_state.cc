#include "services/experiment/model/record_state.h"

#include <algorithm>

#include "common/base/proto_time.h"
#include "common/spec/credentials.h"
#include "common/spec/names.h"
#include "services/experiment/model/earlier_attempts.h"
#include "services/experiment/model/failing_nodes.h"
#include "services/experiment/model/job_home.h"
#include "services/experiment/model/memory_growth.h"
#include "services/experiment/model/resolution.h"

namespace slipway::experiment {
namespace {

bool GoesOn(const Record& record) {
  return !IsEnding(record) && !IsTerminal(record.experiment().status().phase());
}

bool IsUnadmitted(const Record& record) {
  return record.queued() && HasOpenAttempt(record) &&
         record.stop_reason() == v1::REASON_UNSPECIFIED;
}

}  // namespace

const v1::Attempt& LastAttempt(const Record& record) {
  return *record.experiment().status().attempts().rbegin();
}

bool HasOpenAttempt(const Record& record) { return !LastAttempt(record).has_end_time(); }

bool IsOutdated(const Record& record) {
  return record.attempt_outdated() || record.stop_reason() == v1::REASON_UPDATED;
}

bool IsEnding(const Record& record) {
  return record.stop_reason() != v1::REASON_UNSPECIFIED &&
         record.stop_reason() != v1::REASON_UPDATED && record.stop_reason() != v1::REASON_PREEMPTED;
}

bool IsTargetAway(const Record& record) { return record.outage().kind() != Outage::NONE; }

bool HasStaleOutage(const Record& record, const Outage& outage) {
  const bool differs =
      record.outage().kind() != outage.kind() || record.outage().error() != outage.error();
  // Between attempts only a removal matters, which gives up the record's slot.
  const bool matters = HasOpenAttempt(record) || outage.kind() == Outage::REMOVED ||
                       record.outage().kind() == Outage::REMOVED;
  return differs && matters && !IsTerminal(record.experiment().status().phase());
}

bool IsActive(const Record& record) {
  return record.deleted() || HasOpenAttempt(record) ||
         !IsTerminal(record.experiment().status().phase());
}

bool AwaitsDependencies(const Record& record) {
  return IsUnadmitted(record) && !std::ranges::all_of(record.experiment().status().dependencies(),
                                                      &v1::Dependency::succeeded);
}

bool IsQueued(const Record& record) { return IsUnadmitted(record) && !AwaitsDependencies(record); }

bool IsUnordered(const Record& record) {
  return IsUnadmitted(record) && record.backup_epoch() == 0;
}

bool IsOnlyQueued(const Record& record) { return IsQueued(record) && record.backup_epoch() == 0; }

DueOrder DueOrderOf(const Record& record) {
  if (!HasOpenAttempt(record)) {
    return {record.deleted() ? DueOrder::Kind::kPurge : DueOrder::Kind::kNothing};
  }
  const bool stopping = record.stop_reason() != v1::REASON_UNSPECIFIED;
  if (!stopping && record.queued()) return {};
  return {stopping ? DueOrder::Kind::kStop : DueOrder::Kind::kStart, LastAttempt(record).number()};
}

internal::v1::AttemptPlan PlanOf(const Record& record, const std::string& installation_id) {
  internal::v1::AttemptPlan plan;
  plan.set_experiment_id(record.experiment().id());
  plan.set_attempt(LastAttempt(record).number());
  *plan.mutable_spec() = SpecWithGrownMemory(record);
  RestoreCredentials(record.git_credentials(), *plan.mutable_spec());
  plan.set_code_commit(record.experiment().status().code_commit());
  ApplyEnvironment(record.experiment().resolved_environment(), *plan.mutable_spec());
  *plan.mutable_launch_context() = record.launch_context();
  plan.set_owner(record.experiment().owner());
  plan.set_has_other_author(record.has_other_author());
  plan.set_installation_id(installation_id);
  plan.set_traceparent(record.traceparent());
  plan.set_tracestate(record.tracestate());
  for (const std::string& node : AvoidedNodes(record)) plan.add_avoided_nodes(node);
  *plan.mutable_resumed_ids() = record.resumed_ids();
  plan.set_resumed_attempts(record.resumed_attempts());
  for (int index = 0; index < record.dependency_homes_size(); ++index) {
    if (record.dependency_homes(index).target() != record.target()) continue;
    internal::v1::Input& input = *plan.add_inputs();
    input.set_name(record.experiment().status().dependencies(index).name());
    *input.mutable_directory() = DirectoryOf(record.dependency_homes(index));
  }
  return plan;
}

absl::Time DeadlineTime(const Record& record) {
  const v1::ExperimentStatus& status = record.experiment().status();
  const int seconds = record.experiment().spec().run_policy().active_deadline_seconds();
  if (seconds <= 0 || !status.has_start_time() || !GoesOn(record)) return absl::InfiniteFuture();
  return FromProto(status.start_time()) + absl::Seconds(seconds);
}

absl::Time PendingTimeoutTime(const Record& record) {
  const int seconds = record.experiment().spec().run_policy().pending_timeout_seconds();
  if (seconds <= 0 || !HasOpenAttempt(record) || record.stop_reason() != v1::REASON_UNSPECIFIED ||
      LastAttempt(record).has_start_time() || AwaitsDependencies(record)) {
    return absl::InfiniteFuture();
  }
  return QueueingSince(record) + absl::Seconds(seconds);
}

absl::Time RetryTime(const Record& record) {
  const v1::ExperimentStatus& status = record.experiment().status();
  if (!status.has_retry_time() || !GoesOn(record)) return absl::InfiniteFuture();
  return FromProto(status.retry_time());
}

absl::Time NextTimer(const Record& record) {
  return std::min({DeadlineTime(record), PendingTimeoutTime(record), RetryTime(record)});
}

}  // namespace slipway::experiment
