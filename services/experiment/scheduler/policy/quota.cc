#include "services/experiment/scheduler/policy/quota.h"

#include <algorithm>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "google/rpc/error_details.pb.h"
#include "services/experiment/lifecycle/admission.h"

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
  const int64_t pending = CountIn(usage, QuotaState::kPending);
  // Those before it that have no slot, less the slots that are free for them. Below zero, one is
  // left for this record.
  int64_t waiting = CountIn(usage, QuotaState::kQueued);
  if (limits.running) {
    waiting -=
        std::max<int64_t>(*limits.running - pending - CountIn(usage, QuotaState::kStarted), 0);
  } else {
    waiting += pending;
  }
  if (limits.queued && waiting >= *limits.queued) return QueueIsFull(record, *limits.queued);
  if (limits.running && waiting >= 0 && !record.has_wait()) {
    v1::QueueWait wait;
    wait.set_reason(v1::WAIT_REASON_MAX_RUNNING);
    wait.set_max_running(*limits.running);
    NoteFirstWait(record, wait, change);
  }
  return absl::OkStatus();
}

}  // namespace slipway::experiment
