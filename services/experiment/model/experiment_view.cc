#include "services/experiment/model/experiment_view.h"

#include <algorithm>

#include "common/base/text.h"

namespace slipway::experiment {
namespace {

// What an attempt takes on the wire with nothing but its number, and any other for its framing.
constexpr int64_t kBareAttemptBytes = 10;

int64_t BytesOf(const google::protobuf::Message& message) {
  return static_cast<int64_t>(message.ByteSizeLong());
}

}  // namespace

v1::Attempt Summarize(v1::Attempt attempt) {
  constexpr size_t kMaxTextBytes = 200;
  attempt.set_summarized(true);
  attempt.clear_replicas();
  attempt.set_message(Abridge(attempt.message(), kMaxTextBytes));
  if (attempt.has_cause()) {
    v1::Cause& cause = *attempt.mutable_cause();
    cause.clear_last_log_lines();
    cause.clear_stacks();
    cause.set_exception(Abridge(cause.exception(), kMaxTextBytes));
  }
  return attempt;
}

void FitAttempt(v1::Attempt& attempt, int64_t bytes) {
  int64_t excess = BytesOf(attempt) - bytes;
  for (int index = attempt.replicas_size() - 1; index >= 0 && excess > 0; --index) {
    excess -= std::ssize(attempt.replicas(index).message());
    attempt.mutable_replicas(index)->clear_message();
    attempt.set_summarized(true);
  }
}

void ReduceTo(v1::View view, v1::Experiment& experiment) {
  if (IsFull(view)) return;
  v1::Experiment reduced;
  reduced.set_id(experiment.id());
  reduced.mutable_status()->set_phase(experiment.status().phase());
  if (view == v1::VIEW_BASIC) {
    reduced.set_owner(experiment.owner());
    reduced.set_etag(experiment.etag());
    reduced.set_target(experiment.target());
    reduced.set_sweep_id(experiment.sweep_id());
    reduced.set_trial(experiment.trial());
    reduced.set_resumed_from(experiment.resumed_from());
    *reduced.mutable_create_time() = experiment.create_time();
    reduced.mutable_status()->Swap(experiment.mutable_status());
    reduced.mutable_status()->clear_attempts();
    v1::Meta& whole = *experiment.mutable_spec()->mutable_meta();
    v1::Meta& meta = *reduced.mutable_spec()->mutable_meta();
    meta.set_name(whole.name());
    meta.set_namespace_(whole.namespace_());
    meta.set_framework(whole.framework());
    meta.set_priority(whole.priority());
    meta.mutable_tags()->Swap(whole.mutable_tags());
    meta.mutable_labels()->swap(*whole.mutable_labels());
  }
  experiment = std::move(reduced);
}

ExperimentView::ExperimentView(v1::Experiment experiment) : experiment_(std::move(experiment)) {
  google::protobuf::RepeatedPtrField<v1::Attempt> held;
  held.Swap(experiment_.mutable_status()->mutable_attempts());
  v1::Attempt& last = *held.rbegin();
  next_ = last.number() - 1;
  room_ = kMaxShownBytes - BytesOf(experiment_) - last.number() * kBareAttemptBytes;
  FitAttempt(last, room_);
  room_ -= BytesOf(last);
  room_for_whole_ = std::min(kFullPageBytes - BytesOf(last), room_ / 2);
  newest_first_.push_back(std::move(last));
  for (auto earlier = held.rbegin() + 1; earlier != held.rend() && wanted() > 0; ++earlier) {
    Add(std::move(*earlier));
  }
}

void ExperimentView::Add(v1::Attempt attempt) {
  if (attempt.summarized() || BytesOf(attempt) > room_for_whole_) {
    attempt = Summarize(std::move(attempt));
    room_for_whole_ = 0;
  }
  room_for_whole_ -= BytesOf(attempt);
  room_ -= BytesOf(attempt);
  --next_;
  newest_first_.push_back(std::move(attempt));
}

v1::Experiment ExperimentView::Finish() && {
  v1::ExperimentStatus& status = *experiment_.mutable_status();
  for (int number = 1; number <= next_; ++number) {
    v1::Attempt& bare = *status.add_attempts();
    bare.set_number(number);
    bare.set_summarized(true);
  }
  for (auto attempt = newest_first_.rbegin(); attempt != newest_first_.rend(); ++attempt) {
    *status.add_attempts() = std::move(*attempt);
  }
  return std::move(experiment_);
}

}  // namespace slipway::experiment
