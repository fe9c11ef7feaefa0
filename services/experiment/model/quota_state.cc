#include "services/experiment/model/quota_state.h"

#include "common/spec/names.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {

QuotaState QuotaStateOf(const Record& record) {
  const v1::Phase phase = record.experiment().status().phase();
  if (IsTerminal(phase) || record.outage().kind() == Outage::REMOVED) return QuotaState::kNone;
  if (record.lacks_slot()) return IsEnding(record) ? QuotaState::kNone : QuotaState::kQueued;
  // Nobody can see a tombstone, so one whose submitter is away must not keep a slot for good.
  if (record.deleted() && (!HasOpenAttempt(record) || IsTargetAway(record))) {
    return QuotaState::kNone;
  }
  return phase == v1::PHASE_PENDING ? QuotaState::kPending : QuotaState::kStarted;
}

}  // namespace slipway::experiment
