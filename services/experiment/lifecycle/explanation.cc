#include "services/experiment/lifecycle/explanation.h"

#include "absl/strings/str_cat.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

std::string ExplainWait(const Record& record) {
  const v1::Attempt& attempt = LastAttempt(record);
  if (!record.hold().empty()) return record.hold();
  if (!record.outage().empty()) return record.outage();
  if (!attempt.message().empty()) return attempt.message();
  if (attempt.number() == 1) return "waiting for the replicas to start";
  return absl::StrCat("waiting for the replicas of attempt ", attempt.number(), " to start");
}

}  // namespace

std::string ExplainOpenAttempt(const Record& record) {
  if (record.stop_reason() != v1::REASON_UNSPECIFIED) {
    return absl::StrCat(ExplainStop(record), "; ",
                        record.outage().empty() ? "stopping the replicas" : record.outage());
  }
  if (!LastAttempt(record).has_start_time()) return ExplainWait(record);
  if (record.outage().empty()) return LastAttempt(record).message();
  return absl::StrCat("running when last seen; ", record.outage());
}

std::string ExplainStop(const Record& record) {
  const v1::RunPolicy& policy = record.experiment().spec().run_policy();
  switch (record.stop_reason()) {
    case v1::REASON_UPDATED:
      return "the spec was updated";
    case v1::REASON_DEADLINE_EXCEEDED:
      return absl::StrCat("still unfinished after ", policy.active_deadline_seconds(),
                          " s (activeDeadlineSeconds)");
    case v1::REASON_PENDING_TIMEOUT:
      return absl::StrCat("not started within ", policy.pending_timeout_seconds(),
                          " s (pendingTimeoutSeconds): ", ExplainWait(record));
    default:
      return "cancelled on request";
  }
}

}  // namespace slipway::experiment
