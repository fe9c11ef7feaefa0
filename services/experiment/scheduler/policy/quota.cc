#include "services/experiment/scheduler/policy/quota.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "google/rpc/error_details.pb.h"
#include "services/experiment/lifecycle/explanation.h"

namespace slipway::experiment {
namespace {

int64_t CountIn(const QuotaUsage& usage, QuotaState state) {
  const auto found = usage.find(state);
  return found == usage.end() ? 0 : found->second;
}

absl::Status QueueIsFull(const Record& record, int limit) {
  const std::string& name_space = record.experiment().spec().meta().namespace_();
  absl::Status status = absl::ResourceExhaustedError(
      absl::StrCat("namespace \"", name_space, "\" may queue ", limit,
                   limit == 1 ? " experiment" : " experiments",
                   " (maxQueued), and has no room for another; wait until one has started, or "
                   "cancel one"));
  google::rpc::QuotaFailure details;
  auto& violation = *details.add_violations();
  violation.set_subject("namespace:" + name_space);
  violation.set_description(absl::StrCat("maxQueued is ", limit));
  status.SetPayload("type.googleapis.com/google.rpc.QuotaFailure",
                    absl::Cord(details.SerializeAsString()));
  return status;
}

}  // namespace

absl::Status ApplyLimits(const Limits& limits, const QuotaUsage& usage, Record& record,
                         Change& change) {
  int64_t queued = CountIn(usage, QuotaState::kQueued);
  if (!limits.running) {
    queued += CountIn(usage, QuotaState::kPending);
  } else if (queued == 0 && HasFreeSlot(limits, usage)) {
    return absl::OkStatus();
  }
  if (limits.queued && queued >= *limits.queued) return QueueIsFull(record, *limits.queued);
  if (!limits.running) return absl::OkStatus();
  record.mutable_quota_wait()->set_max_running(*limits.running);
  record.mutable_experiment()->mutable_status()->set_message(ExplainOpenAttempt(record));
  for (v1::Event& event : change.events) event.set_message(record.experiment().status().message());
  return absl::OkStatus();
}

bool HasFreeSlot(const Limits& limits, const QuotaUsage& usage) {
  return !limits.running ||
         CountIn(usage, QuotaState::kPending) + CountIn(usage, QuotaState::kStarted) <
             *limits.running;
}

}  // namespace slipway::experiment
