#include "services/experiment/lifecycle/explanation.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "services/experiment/lifecycle/wait_explanation.h"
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

std::string ExplainPreemption(const Preemptor& preemptor) {
  const std::string start = absl::StrCat("preempted for ", preemptor.experiment_id(),
                                         " of namespace \"", preemptor.name_space(), "\", ");
  if (preemptor.right() == Preemptor::PRIORITY) return start + "which has a higher priority";
  if (preemptor.right() == Preemptor::SHARE) return start + "which needs its guaranteed share back";
  return start + "which it had passed in the queue";
}

std::string ExplainDependencies(const Record& record) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> names;
  for (const v1::Dependency& dependency : record.experiment().status().dependencies()) {
    if (dependency.succeeded()) continue;
    names.push_back(absl::StrCat(dependency.name(), " (", dependency.id(), ")"));
  }
  if (names.size() > kMostNamed + 1) {
    names[kMostNamed] = absl::StrCat(names.size() - kMostNamed, " more");
    names.resize(kMostNamed + 1);
  }
  return absl::StrCat("waiting for ", absl::StrJoin(names, ", "), " to succeed");
}

std::string ExplainWait(const Record& record) {
  if (AwaitsDependencies(record)) return ExplainDependencies(record);
  const v1::Attempt& attempt = LastAttempt(record);
  if (record.wait().reason() != v1::WAIT_REASON_UNSPECIFIED) {
    return ExplainQueueWait(record.wait(), record.experiment().spec().meta().namespace_(),
                            record.target());
  }
  if (IsTargetAway(record)) return ExplainOutage(record);
  if (!attempt.message().empty()) return attempt.message();
  if (attempt.number() == 1) return "waiting for the replicas to start";
  return absl::StrCat("waiting for the replicas of attempt ", attempt.number(), " to start");
}

std::string ExplainProgress(const Record& record) {
  if (!LastAttempt(record).has_start_time()) return ExplainWait(record);
  if (!IsTargetAway(record)) return LastAttempt(record).message();
  return absl::StrCat("running when last seen; ", ExplainOutage(record));
}

}  // namespace

std::string ExplainOpenAttempt(const Record& record) {
  if (record.stop_reason() == v1::REASON_DEPENDENCY_FAILED) return ExplainStop(record);
  if (record.stop_reason() != v1::REASON_UNSPECIFIED) {
    return absl::StrCat(ExplainStop(record), "; ",
                        IsTargetAway(record) ? ExplainOutage(record) : "stopping the replicas");
  }
  std::string progress = ExplainProgress(record);
  if (record.has_preemptor()) {
    return absl::StrCat(ExplainPreemption(record.preemptor()), "; ", progress);
  }
  if (!record.experiment().status().borrowed()) return progress;
  return absl::StrCat(progress, progress.empty() ? "" : "; ",
                      "on a borrowed share, so it is preempted if another queue needs its own");
}

std::string ExplainStop(const Record& record) {
  const v1::RunPolicy& policy = record.experiment().spec().run_policy();
  switch (record.stop_reason()) {
    case v1::REASON_UPDATED:
      return "the spec was updated";
    case v1::REASON_PREEMPTED:
      return ExplainPreemption(record.preemptor());
    case v1::REASON_DEADLINE_EXCEEDED:
      return absl::StrCat("still unfinished after ", policy.active_deadline_seconds(),
                          " s (activeDeadlineSeconds)");
    case v1::REASON_PENDING_TIMEOUT:
      return absl::StrCat("not started within ", policy.pending_timeout_seconds(),
                          " s (pendingTimeoutSeconds): ", ExplainWait(record));
    case v1::REASON_DEPENDENCY_FAILED:
      return record.stop_detail();
    case v1::REASON_STOPPED_EARLY:
      return "stopped early by its sweep: " + record.stop_detail();
    default:
      const std::string& reason = record.experiment().status().cancel_reason();
      return absl::StrCat("cancelled on request", reason.empty() ? "" : ": ", reason);
  }
}

}  // namespace slipway::experiment
