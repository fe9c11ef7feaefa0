#include "services/experiment/scheduler/policy/quota.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "common/spec/names.h"
#include "google/rpc/error_details.pb.h"
#include "services/experiment/lifecycle/explanation.h"
#include "services/experiment/lifecycle/transition.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

int64_t CountIn(const Usage& usage, Place place) {
  const auto found = usage.find(place);
  return found == usage.end() ? 0 : found->second;
}

bool HasFreePlace(const Limits& limits, const Usage& usage) {
  return !limits.running ||
         CountIn(usage, Place::kPending) + CountIn(usage, Place::kStarted) < *limits.running;
}

std::string SoManyExperiments(int count) {
  return absl::StrCat(count, count == 1 ? " experiment" : " experiments");
}

absl::Status QueueIsFull(const Record& record, int limit) {
  const std::string& name_space = record.experiment().spec().meta().namespace_();
  absl::Status status = absl::ResourceExhaustedError(
      absl::StrCat("namespace \"", name_space, "\" may queue ", SoManyExperiments(limit),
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

Place PlaceOf(const Record& record) {
  const v1::Phase phase = record.experiment().status().phase();
  if (IsTerminal(phase)) return Place::kNone;
  if (!record.hold().empty()) return IsEnding(record) ? Place::kNone : Place::kAwaited;
  // Nobody can see a tombstone, so one whose submitter is away must not keep a place for good.
  if (record.deleted() && (!HasOpenAttempt(record) || !record.outage().empty())) {
    return Place::kNone;
  }
  return phase == v1::PHASE_PENDING ? Place::kPending : Place::kStarted;
}

absl::Status ApplyLimits(const Limits& limits, const Usage& usage, Record& record, Change& change) {
  int64_t queued = CountIn(usage, Place::kAwaited);
  if (!limits.running) {
    queued += CountIn(usage, Place::kPending);
  } else if (queued == 0 && HasFreePlace(limits, usage)) {
    return absl::OkStatus();
  }
  if (limits.queued && queued >= *limits.queued) return QueueIsFull(record, *limits.queued);
  if (!limits.running) return absl::OkStatus();
  record.set_hold(DescribeHold(record, *limits.running));
  record.mutable_experiment()->mutable_status()->set_message(ExplainOpenAttempt(record));
  for (v1::Event& event : change.events) event.set_message(record.experiment().status().message());
  return absl::OkStatus();
}

bool CanGivePlace(const Limits& limits, const Usage& usage) {
  return CountIn(usage, Place::kAwaited) > 0 && HasFreePlace(limits, usage);
}

std::string DescribeHold(const Record& record, int places) {
  return absl::StrCat("waiting for its turn: namespace \"",
                      record.experiment().spec().meta().namespace_(), "\" may run ",
                      SoManyExperiments(places), " at a time (maxRunning)");
}

Change SetHold(Record& record, const std::string& hold, absl::Time now) {
  if (PlaceOf(record) != Place::kAwaited || record.hold() == hold) return {};
  Transition transition(record, now);
  record.set_hold(hold);
  if (HasOpenAttempt(record)) {
    transition.Refresh();
  } else {
    transition.Announce(v1::EVENT_TYPE_UPDATED, transition.status().phase());
  }
  return transition.Finish();
}

}  // namespace slipway::experiment
