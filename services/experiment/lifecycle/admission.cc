#include "services/experiment/lifecycle/admission.h"

#include "common/base/proto_time.h"
#include "services/experiment/lifecycle/explanation.h"
#include "services/experiment/lifecycle/transition.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

bool IsAdmitted(const Record& record) { return DueOrderOf(record).kind == DueOrder::Kind::kStart; }

// No reconciler keeps the outage of a record that is only queued.
void SetWait(Record& record, const v1::QueueWait& wait) {
  *record.mutable_wait() = wait;
  if (!IsOnlyQueued(record)) return;
  record.clear_outage();
  if (wait.reason() == v1::WAIT_REASON_TARGET_REMOVED) {
    record.mutable_outage()->set_kind(Outage::REMOVED);
  } else if (wait.reason() == v1::WAIT_REASON_TARGET_UNAVAILABLE && wait.error().empty()) {
    record.mutable_outage()->set_kind(Outage::UNREACHABLE);
  }
}

}  // namespace

Version VersionOf(const Record& record) {
  return {LastAttempt(record).number(), record.revision()};
}

Change Admit(Record& record, const Terms& terms, absl::Time now) {
  if (!IsQueued(record)) return {};
  Transition transition(record, now);
  transition.LeaveQueue();
  record.clear_outage();
  record.set_backfilled(terms.passing == Passing::kAsPreemptible);
  record.set_passed_by_deadline(terms.passing == Passing::kByDeadline);
  transition.status().set_borrowed(terms.borrowed);
  if (ExplainOpenAttempt(record) != transition.status().message()) transition.Refresh();
  return transition.Finish();
}

Change NoteWait(Record& record, const v1::QueueWait& wait, absl::Time now) {
  if (!IsQueued(record)) return {};
  Transition transition(record, now);
  SetWait(record, wait);
  transition.Refresh();
  return transition.Finish();
}

void NoteFirstWait(Record& record, const v1::QueueWait& wait, Change& change) {
  SetWait(record, wait);
  const std::string message = ExplainOpenAttempt(record);
  record.mutable_experiment()->mutable_status()->set_message(message);
  for (v1::Event& event : change.events) event.set_message(message);
}

Change SetClaim(Record& record, bool has_claim, absl::Time now) {
  if (!IsQueued(record) || record.has_claim_time() == has_claim) return {};
  record.clear_claim_time();
  if (has_claim) *record.mutable_claim_time() = ToProto(now);
  v1::QueueWait wait;
  if (has_claim) wait.set_reason(v1::WAIT_REASON_PREEMPTING);
  return NoteWait(record, wait, now);
}

Change Preempt(Record& record, const Preemptor& preemptor, absl::Time now) {
  if (!IsAdmitted(record)) return {};
  Transition transition(record, now);
  *record.mutable_preemptor() = preemptor;
  transition.Stop(v1::REASON_PREEMPTED);
  return transition.Finish();
}

Change SetBorrowed(Record& record, bool borrowed, absl::Time now) {
  if (!IsAdmitted(record) || record.experiment().status().borrowed() == borrowed) return {};
  Transition transition(record, now);
  transition.status().set_borrowed(borrowed);
  transition.Refresh();
  return transition.Finish();
}

}  // namespace slipway::experiment
