#include "services/experiment/lifecycle/transition.h"

#include <utility>

#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "common/spec/filter.h"
#include "common/spec/names.h"
#include "services/experiment/lifecycle/explanation.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

constexpr size_t kMaxStatusMessageBytes = 2000;

}  // namespace

v1::Phase PhaseAfterStop(v1::Reason reason) {
  const bool is_failure = reason != v1::REASON_CANCELLED && reason != v1::REASON_STOPPED_EARLY;
  return is_failure ? v1::PHASE_FAILED : v1::PHASE_CANCELLED;
}

void Transition::OpenAttempt() {
  const int number = status().attempts().empty() ? 1 : attempt().number() + 1;
  v1::Attempt& attempt = *status().add_attempts();
  attempt.set_number(number);
  *attempt.mutable_create_time() = ToProto(now_);
  *attempt.mutable_grown_memory() = record_.grown_memory();
  status().clear_retry_time();
  record_.clear_stop_reason();
  record_.clear_attempt_seen();
  record_.clear_attempt_outdated();
  record_.clear_outdated_demand();
  record_.clear_backfilled();
  record_.clear_passed_by_deadline();
  record_.clear_held_back();
  record_.clear_wait();
  record_.set_queued(true);
}

void Transition::LeaveQueue() {
  *attempt().mutable_admit_time() = ToProto(now_);
  record_.clear_queued();
  record_.clear_lacks_slot();
  record_.clear_wait();
  record_.clear_claim_time();
  record_.clear_preemptor();
  change_.modified = true;
}

void Transition::ScheduleRetry(absl::Duration delay) {
  record_.clear_stop_reason();
  *status().mutable_retry_time() = ToProto(now_ + delay);
  change_.retries = true;
}

void Transition::SetStopReason(v1::Reason reason) {
  record_.set_attempt_outdated(IsOutdated(record_));
  record_.set_stop_reason(reason);
}

void Transition::Stop(v1::Reason reason) {
  SetStopReason(reason);
  if (HasOpenAttempt(record_)) {
    Refresh();
  } else {
    EndAsStopped();
  }
}

void Transition::Refresh() {
  if (IsTerminal(status().phase())) {
    Announce(v1::EVENT_TYPE_UPDATED, status().phase());
    return;
  }
  if (IsEnding(record_) && IsTargetAway(record_) && !attempt().has_start_time()) {
    EndAsStopped();
  } else {
    Enter(status().phase(), status().reason(), ExplainOpenAttempt(record_));
  }
}

void Transition::EndAsStopped() {
  const v1::Reason reason = record_.stop_reason();
  const std::string message = ExplainStop(record_);
  if (HasOpenAttempt(record_)) attempt().set_reason(reason);
  Enter(PhaseAfterStop(reason), reason, message);
}

void Transition::Enter(v1::Phase phase, v1::Reason reason, const std::string& message) {
  const v1::Phase previous = status().phase();
  status().set_phase(phase);
  status().set_reason(reason);
  status().set_message(Abridge(message, kMaxStatusMessageBytes));
  if (IsTerminal(phase)) {
    *status().mutable_end_time() = ToProto(now_);
    status().clear_retry_time();
    status().clear_borrowed();
  }
  Announce(phase == previous ? v1::EVENT_TYPE_UPDATED : v1::EVENT_TYPE_PHASE_CHANGED, previous);
}

void Transition::Announce(v1::EventType type, v1::Phase previous_phase) {
  change_.modified = true;
  if (record_.deleted() && type != v1::EVENT_TYPE_DELETED) return;
  v1::Event& event = change_.events.emplace_back();
  event.set_type(type);
  *event.mutable_time() = ToProto(now_);
  DescribeSubject(record_.experiment(), event);
  event.set_previous_phase(previous_phase);
  event.set_previous_reason(std::exchange(announced_reason_, status().reason()));
  event.set_attempt(attempt().number());
  event.set_message(status().message());
}

}  // namespace slipway::experiment
