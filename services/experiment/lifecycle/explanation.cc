#include "services/experiment/lifecycle/explanation.h"

#include "absl/strings/str_cat.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

// Empty if there is none.
std::string ExplainOutage(const Record& record) {
  const std::string target = absl::StrCat("target \"", record.target(), "\", which ");
  switch (record.outage().kind()) {
    case Outage::UNREACHABLE:
      return absl::StrCat("waiting for the submitter of ", target, "is unreachable");
    case Outage::FAILING:
      return absl::StrCat("waiting for the submitter of ", target,
                          "does not take orders: ", record.outage().error());
    case Outage::REMOVED:
      return absl::StrCat("waiting for ", target, "this server no longer has");
    default:
      return "";
  }
}

std::string ExplainQuotaWait(const Record& record) {
  const int limit = record.quota_wait().max_running();
  return absl::StrCat("waiting for its turn: namespace \"",
                      record.experiment().spec().meta().namespace_(), "\" may run ", limit,
                      limit == 1 ? " experiment" : " experiments", " at a time (maxRunning)");
}

std::string ExplainWait(const Record& record) {
  const v1::Attempt& attempt = LastAttempt(record);
  if (record.has_quota_wait()) return ExplainQuotaWait(record);
  if (IsTargetAway(record)) return ExplainOutage(record);
  if (!attempt.message().empty()) return attempt.message();
  if (attempt.number() == 1) return "waiting for the replicas to start";
  return absl::StrCat("waiting for the replicas of attempt ", attempt.number(), " to start");
}

}  // namespace

std::string ExplainOpenAttempt(const Record& record) {
  if (record.stop_reason() != v1::REASON_UNSPECIFIED) {
    return absl::StrCat(ExplainStop(record), "; ",
                        IsTargetAway(record) ? ExplainOutage(record) : "stopping the replicas");
  }
  if (!LastAttempt(record).has_start_time()) return ExplainWait(record);
  if (!IsTargetAway(record)) return LastAttempt(record).message();
  return absl::StrCat("running when last seen; ", ExplainOutage(record));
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
