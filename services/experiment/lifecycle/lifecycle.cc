#include "services/experiment/lifecycle/lifecycle.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/spec/credentials.h"
#include "common/spec/names.h"
#include "services/experiment/lifecycle/explanation.h"
#include "services/experiment/lifecycle/transition.h"
#include "services/experiment/lifecycle/update.h"
#include "services/experiment/model/demand.h"
#include "services/experiment/model/failing_nodes.h"
#include "services/experiment/model/memory_growth.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

using google::protobuf::util::MessageDifferencer;

// Ends the replicas of an ended attempt that were last seen waiting or running.
void LoseUnendedReplicas(v1::Attempt& attempt) {
  for (v1::Replica& replica : *attempt.mutable_replicas()) {
    if (replica.state() != v1::REPLICA_STATE_WAITING &&
        replica.state() != v1::REPLICA_STATE_RUNNING) {
      continue;
    }
    replica.set_state(v1::REPLICA_STATE_FAILED);
    replica.set_reason(v1::REASON_LOST);
    replica.set_message("how it ended is not known");
    *replica.mutable_end_time() = attempt.end_time();
  }
}

// They are stored with the next change, and are worth no event of their own.
void NoteDirectories(const internal::v1::AttemptObservation& seen, v1::ExperimentStatus& status) {
  if (seen.working_directory().empty() && seen.job_directory().empty()) return;
  status.set_working_directory(seen.working_directory());
  status.set_job_directory(seen.job_directory());
}

// Kubernetes cuts times to whole seconds, and a node's clock may be behind.
void KeepTimesInOrder(v1::Attempt& attempt) {
  const auto raise = [&attempt](google::protobuf::Timestamp& time) {
    if (FromProto(time) < FromProto(attempt.create_time())) time = attempt.create_time();
  };
  if (attempt.has_start_time()) raise(*attempt.mutable_start_time());
  for (v1::Replica& replica : *attempt.mutable_replicas()) {
    if (replica.has_start_time()) raise(*replica.mutable_start_time());
    if (replica.has_end_time()) raise(*replica.mutable_end_time());
  }
}

// Opens the attempt's account once a replica holds anything.
void NoteHolding(const Record& record, absl::Time now, v1::Attempt& attempt) {
  if (attempt.has_hold_time()) return;
  absl::Time since = absl::InfiniteFuture();
  if (attempt.has_start_time()) since = FromProto(attempt.start_time());
  for (const v1::Replica& replica : attempt.replicas()) {
    if (replica.has_start_time()) since = std::min(since, FromProto(replica.start_time()));
    if (!replica.node().empty()) since = std::min(since, now);
  }
  if (since == absl::InfiniteFuture()) return;
  *attempt.mutable_hold_time() = ToProto(since);
  attempt.set_resources(TotalOf(DemandOf(record)).ToString());
}

// Writes how the open attempt ended into it.
void CloseAttempt(Record& record, const internal::v1::AttemptObservation& seen, absl::Time now,
                  v1::Attempt& attempt) {
  const v1::Reason stop = record.stop_reason();
  // Work that was done before a stop arrived counts, unless it is no longer the work asked for.
  if (seen.state() == internal::v1::ATTEMPT_STATE_SUCCEEDED && !IsOutdated(record)) {
    attempt.clear_reason();
    attempt.set_message(seen.message());
  } else if (stop != v1::REASON_UNSPECIFIED) {
    attempt.set_reason(stop);
    attempt.set_message(ExplainStop(record));
  } else if (seen.state() == internal::v1::ATTEMPT_STATE_FAILED &&
             seen.reason() != v1::REASON_UNSPECIFIED) {
    attempt.set_reason(seen.reason());
    attempt.set_message(seen.message());
    if (seen.has_cause()) *attempt.mutable_cause() = seen.cause();
  } else {
    attempt.set_reason(v1::REASON_LOST);
    attempt.set_message("the attempt was stopped, and not by this experiment service");
  }
  record.mutable_experiment()->mutable_status()->clear_borrowed();
  if (stop == v1::REASON_PREEMPTED && attempt.reason() == stop) {
    attempt.set_preempted_for(record.preemptor().experiment_id());
    record.set_queue_preemptions(record.queue_preemptions() + 1);
  } else {
    record.clear_preemptor();
  }
  // Such attempts have no cap and ran nothing, so they are kept small.
  if (attempt.reason() == v1::REASON_REQUEUED) attempt.clear_replicas();
  *attempt.mutable_end_time() = seen.has_end_time() ? seen.end_time() : ToProto(now);
  LoseUnendedReplicas(attempt);
}

void Retry(Record& record, Transition& transition, absl::Duration delay, std::string message) {
  const v1::Reason reason = transition.attempt().reason();
  if (delay > absl::ZeroDuration()) {
    absl::StrAppend(&message, " in ",
                    absl::FormatDuration(absl::Ceil(delay, absl::Milliseconds(1))));
  }
  if (reason == v1::REASON_OOM_KILLED) {
    const std::string& role = transition.attempt().cause().role();
    if (const std::optional<std::string> memory = NextMemory(record, role)) {
      (*record.mutable_grown_memory())[role] = *memory;
      absl::StrAppend(&message, ", with ", *memory, " of memory for ", role);
    }
  }
  if (const std::string node = NoteFailureNode(record); !node.empty()) {
    absl::StrAppend(&message, ", away from node ", node, " if another has room");
  }
  transition.ScheduleRetry(delay);
  const bool still_queueing =
      transition.status().phase() == v1::PHASE_PENDING &&
      (reason == v1::REASON_UPDATED || reason == v1::REASON_REQUEUED || record.has_preemptor());
  transition.Enter(still_queueing ? v1::PHASE_PENDING : v1::PHASE_RESTARTING, reason, message);
}

void FollowAttempt(Record& record, Transition& transition, const RetryLimits& limits) {
  const NextStep next = AfterAttempt(record, limits);
  const v1::Reason reason = transition.attempt().reason();
  std::string message = transition.attempt().message();
  if (!next.remark.empty()) absl::StrAppend(&message, message.empty() ? "" : "; ", next.remark);
  switch (next.kind) {
    case NextStep::Kind::kSucceed:
      return transition.Enter(v1::PHASE_SUCCEEDED, reason, message);
    case NextStep::Kind::kFail:
      return transition.Enter(v1::PHASE_FAILED, reason, message);
    case NextStep::Kind::kCancel:
      return transition.Enter(v1::PHASE_CANCELLED, reason, message);
    case NextStep::Kind::kRetry:
      return Retry(record, transition, next.delay, std::move(message));
  }
}

}  // namespace

Change Begin(Record& record, absl::Time now) {
  Transition transition(record, now);
  NextRevision(record, TakeCredentials(*record.mutable_experiment()->mutable_spec()));
  *record.mutable_experiment()->mutable_create_time() = ToProto(now);
  transition.OpenAttempt();
  record.set_lacks_slot(true);
  transition.status().set_phase(v1::PHASE_PENDING);
  transition.status().set_message(ExplainOpenAttempt(record));
  transition.Announce(v1::EVENT_TYPE_CREATED, v1::PHASE_UNSPECIFIED);
  return transition.Finish();
}

bool HasEnded(const internal::v1::AttemptObservation& observation) {
  return observation.state() == internal::v1::ATTEMPT_STATE_SUCCEEDED ||
         observation.state() == internal::v1::ATTEMPT_STATE_FAILED ||
         observation.state() == internal::v1::ATTEMPT_STATE_STOPPED;
}

Change Observe(Record& record, const internal::v1::AttemptObservation& observation,
               const RetryLimits& limits, absl::Time now) {
  if (!HasOpenAttempt(record) || observation.attempt() != LastAttempt(record).number()) return {};
  Transition transition(record, now);
  v1::Attempt& attempt = transition.attempt();
  const v1::Attempt before = attempt;
  // An attempt that an update has overtaken may have other code than the spec now names.
  const bool pins = transition.status().code_commit().empty() &&
                    !observation.code_commit().empty() && !IsOutdated(record);
  if (pins) transition.status().set_code_commit(observation.code_commit());
  NoteDirectories(observation, transition.status());
  const bool was_new = pins || !record.attempt_seen() || IsTargetAway(record) ||
                       record.held_back() != observation.held_back();
  const bool finished = IsTerminal(transition.status().phase());
  const bool ended = HasEnded(observation);
  record.set_attempt_seen(true);
  record.clear_outage();
  record.set_held_back(observation.held_back());
  // After a restore, one that is queued may turn out to have started since.
  if (record.queued() && observation.state() != internal::v1::ATTEMPT_STATE_STOPPED) {
    transition.LeaveQueue();
  }
  if (!observation.replicas().empty()) *attempt.mutable_replicas() = observation.replicas();
  // An attempt that is being stopped keeps the words for what it was waiting for.
  if (!ended && record.stop_reason() == v1::REASON_UNSPECIFIED) {
    attempt.set_message(observation.message());
  }

  // However short it was, a job that ran shows Running.
  const bool starts =
      !attempt.has_start_time() && (observation.has_start_time() ||
                                    observation.state() == internal::v1::ATTEMPT_STATE_SUCCEEDED);
  if (starts) {
    *attempt.mutable_start_time() =
        observation.has_start_time() ? observation.start_time() : ToProto(now);
    if (ended) attempt.clear_message();
  }
  KeepTimesInOrder(attempt);
  NoteHolding(record, now, attempt);
  if (starts && !finished) {
    if (!transition.status().has_start_time()) {
      *transition.status().mutable_start_time() = attempt.start_time();
    }
    transition.Enter(v1::PHASE_RUNNING, v1::REASON_UNSPECIFIED, ExplainOpenAttempt(record));
  } else if (!ended && (was_new || !MessageDifferencer::Equals(before, attempt))) {
    transition.Refresh();
  }

  if (ended) {
    CloseAttempt(record, observation, now, attempt);
    if (finished) {
      transition.Refresh();
    } else {
      FollowAttempt(record, transition, limits);
    }
  }
  return transition.Finish();
}

Change Tick(Record& record, absl::Time now) {
  Transition transition(record, now);
  if (DeadlineTime(record) <= now) {
    transition.Stop(v1::REASON_DEADLINE_EXCEEDED);
  } else if (PendingTimeoutTime(record) <= now) {
    transition.Stop(v1::REASON_PENDING_TIMEOUT);
  } else if (RetryTime(record) <= now) {
    transition.OpenAttempt();
    transition.Refresh();
  }
  return transition.Finish();
}

Change SetOutage(Record& record, const Outage& outage, absl::Time now) {
  if (!HasStaleOutage(record, outage)) return {};
  Transition transition(record, now);
  *record.mutable_outage() = outage;
  if (HasOpenAttempt(record)) {
    transition.Refresh();
  } else {
    transition.Announce(v1::EVENT_TYPE_UPDATED, transition.status().phase());
  }
  return transition.Finish();
}

Change Abandon(Record& record, absl::Time now) {
  if (!HasOpenAttempt(record) || !IsEnding(record)) return {};
  Transition transition(record, now);
  const v1::Reason reason = record.stop_reason();
  v1::Attempt& attempt = transition.attempt();
  attempt.set_reason(reason);
  attempt.set_message(absl::StrCat(ExplainStop(record), "; this server no longer has target \"",
                                   record.target(), "\", so what runs there has not been stopped"));
  *attempt.mutable_end_time() = ToProto(now);
  LoseUnendedReplicas(attempt);
  if (IsTerminal(transition.status().phase())) {
    transition.Refresh();
  } else {
    transition.Enter(PhaseAfterStop(reason), reason, attempt.message());
  }
  return transition.Finish();
}

Change NoteCodeUpload(Record& record, int attempt, absl::Time now) {
  if (DueOrderOf(record) != DueOrder{DueOrder::Kind::kStart, attempt} || record.attempt_seen())
    return {};
  Transition transition(record, now);
  transition.attempt().set_message("sending its code to the target");
  transition.Refresh();
  return transition.Finish();
}

absl::StatusOr<Change> Cancel(Record& record, absl::Time now, const std::string& reason) {
  const v1::Phase phase = record.experiment().status().phase();
  if (phase == v1::PHASE_SUCCEEDED || phase == v1::PHASE_FAILED) return AlreadyFinished(record);
  Transition transition(record, now);
  if (record.stop_reason() == v1::REASON_CANCELLED || IsTerminal(phase)) return Change();
  transition.status().set_cancel_reason(reason);
  transition.Stop(v1::REASON_CANCELLED);
  return transition.Finish();
}

Change StopEarly(Record& record, absl::Time now, const std::string& why) {
  Transition transition(record, now);
  record.set_stop_detail(why);
  transition.Stop(v1::REASON_STOPPED_EARLY);
  return transition.Finish();
}

Change Delete(Record& record, absl::Time now) {
  Transition transition(record, now);
  record.set_deleted(true);
  transition.SetStopReason(v1::REASON_CANCELLED);
  transition.Announce(v1::EVENT_TYPE_DELETED, record.experiment().status().phase());
  return transition.Finish();
}

}  // namespace slipway::experiment
