#include "services/experiment/sweeps/sweep_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "common/base/wording.h"
#include "common/spec/trials.h"

namespace slipway::experiment {
namespace {

constexpr size_t kMaxTrialMessageBytes = 300;
constexpr int kLeastThinnedPoints = 64;

// A trial that crashes of what the sweep has stopped it for is no failure.
v1::TrialState StateOf(const Record* record, bool was_stopped) {
  const bool is_gone = record == nullptr || record->deleted();
  switch (is_gone ? v1::PHASE_CANCELLED : record->experiment().status().phase()) {
    case v1::PHASE_PENDING:
      return v1::TRIAL_STATE_PENDING;
    case v1::PHASE_SUCCEEDED:
      return v1::TRIAL_STATE_SUCCEEDED;
    case v1::PHASE_FAILED:
      return was_stopped ? v1::TRIAL_STATE_STOPPED : v1::TRIAL_STATE_FAILED;
    case v1::PHASE_CANCELLED:
      return was_stopped ? v1::TRIAL_STATE_STOPPED : v1::TRIAL_STATE_CANCELLED;
    default:
      return v1::TRIAL_STATE_RUNNING;
  }
}

std::string MessageOf(const StoredTrial& trial, const Record* record) {
  switch (trial.shown().state()) {
    case v1::TRIAL_STATE_STOPPED:
      return trial.stop_reason();
    case v1::TRIAL_STATE_FAILED:
    case v1::TRIAL_STATE_CANCELLED:
      if (record == nullptr || record->deleted()) return "its experiment was deleted";
      return Abridge(record->experiment().status().message(), kMaxTrialMessageBytes);
    default:
      return "";
  }
}

std::string FailureWords(const v1::Trial& trial) {
  return absl::StrCat("trial ", trial.number(), " (", trial.experiment_id(),
                      "): ", trial.message());
}

}  // namespace

SweepState::SweepState(StoredSweep sweep, const v1::SweepSpec& spec)
    : sweep_(std::move(sweep)), parallel_(spec.parallel()) {
  if (spec.has_early_stopping()) {
    rungs_.emplace(spec.early_stopping(), spec.goal().direction() == "maximize");
  }
}

void SweepState::Restore(StoredTrial trial) {
  for (int rung = 0; rungs_ && rung < trial.rung_values_size(); ++rung) {
    if (!std::isnan(trial.rung_values(rung))) rungs_->Add(rung, trial.rung_values(rung));
  }
  const v1::Trial& shown = trial.shown();
  if (shown.state() == v1::TRIAL_STATE_FAILED && first_failure_.empty()) {
    first_failure_ = FailureWords(shown);
  }
  if (const int number = shown.number(); !TrialHasEnded(shown)) {
    unfinished_[number] = std::move(trial);
  }
}

void SweepState::NoteCurve(int number, const v1::Series& series) {
  if (series.values().empty() || series.values_size() != series.steps_size()) return;
  StoredTrial& trial = unfinished_.at(number);
  const std::string before = trial.SerializeAsString();
  v1::Trial& shown = *trial.mutable_shown();
  shown.set_value(*series.values().rbegin());
  shown.set_step(*series.steps().rbegin());
  if (rungs_) ClimbRungs(series, trial);
  if (trial.stop_reason().empty() && std::isnan(shown.value())) {
    trial.set_stop_reason(
        absl::StrFormat("%s was NaN at step %.15g", goal().metric(), shown.step()));
  }
  if (trial.SerializeAsString() != before) changed_[number] = trial;
}

void SweepState::ClimbRungs(const v1::Series& series, StoredTrial& trial) {
  while (trial.stop_reason().empty()) {
    const size_t rung = trial.rung_values_size();
    const auto step = std::ranges::lower_bound(series.steps(), rungs_->StepOf(rung));
    if (step == series.steps().end()) return;
    if (series.steps_size() >= kLeastThinnedPoints && *step > 1.05 * rungs_->StepOf(rung)) {
      // Its value at the rung may have been thinned away, and a later one would be unfair to
      // others.
      trial.add_rung_values(NAN);
      continue;
    }
    const double value = series.values(static_cast<int>(step - series.steps().begin()));
    const std::string words =
        absl::StrFormat("%s was %s at step %.15g", goal().metric(),
                        std::isnan(value) ? "NaN" : absl::StrCat(value), *step);
    if (std::isnan(value)) return trial.set_stop_reason(words);
    trial.add_rung_values(value);
    if (const Rungs::Standing standing = rungs_->Add(rung, value); !standing.goes_on) {
      trial.set_stop_reason(
          absl::StrCat(words, ", which is place ", standing.place, " of ", standing.count));
    }
  }
}

void SweepState::NoteRecord(int number, const Record* record) {
  StoredTrial& trial = unfinished_.at(number);
  const v1::TrialState state = StateOf(record, !trial.stop_reason().empty());
  if (state == trial.shown().state()) return;
  trial.mutable_shown()->set_state(state);
  trial.mutable_shown()->set_message(MessageOf(trial, record));
  changed_[number] = trial;
  if (!TrialHasEnded(trial.shown())) return;
  Finish(trial);
  unfinished_.erase(number);
}

void SweepState::Finish(const StoredTrial& trial) {
  const v1::Trial& shown = trial.shown();
  if (shown.state() == v1::TRIAL_STATE_STOPPED) status().set_stopped(status().stopped() + 1);
  if (shown.state() == v1::TRIAL_STATE_CANCELLED) status().set_cancelled(status().cancelled() + 1);
  if (shown.state() == v1::TRIAL_STATE_FAILED) {
    status().set_failed(status().failed() + 1);
    if (first_failure_.empty()) first_failure_ = FailureWords(shown);
  }
  if (shown.state() != v1::TRIAL_STATE_SUCCEEDED) return;
  status().set_succeeded(status().succeeded() + 1);
  if (!shown.has_value() || !std::isfinite(shown.value())) return;
  const auto rank = [this](const v1::Trial& one) {
    return std::pair(goal().direction() == "maximize" ? -one.value() : one.value(), one.number());
  };
  if (!status().has_best() || rank(shown) < rank(status().best())) *status().mutable_best() = shown;
}

bool SweepState::IsHalted() const {
  return status().failed() >= kFailuresToHalt && status().succeeded() + status().stopped() == 0;
}

int SweepState::Room() const {
  if (sweep_.cancelled() || IsHalted()) return 0;
  return std::min(status().total() - status().created(),
                  parallel_ - static_cast<int>(unfinished_.size()));
}

void SweepState::NoteCreated(StoredTrial trial) {
  status().set_created(trial.shown().number());
  unfinished_[status().created()] = std::move(trial);
}

void SweepState::Summarize(const std::string& obstacle, absl::Time now) {
  if (unfinished_.empty() && Room() == 0) return End(now);
  if (sweep_.cancelled()) {
    status().set_message("cancelled on request; stopping its trials");
  } else if (IsHalted() && status().created() < status().total()) {
    status().set_message(absl::StrCat("waiting for a trial to succeed, as all so far have failed; ",
                                      first_failure_));
  } else if (obstacle.empty() && sweep_.shown().has_goal() && status().succeeded() > 0 &&
             !status().has_best()) {
    status().set_message(
        absl::StrCat("no trial has given a value of ", Quote(goal().metric()), " yet"));
  } else {
    status().set_message(obstacle);
  }
}

void SweepState::End(absl::Time now) {
  v1::SweepStatus& ended = status();
  *ended.mutable_end_time() = ToProto(now);
  ended.set_phase(v1::PHASE_FAILED);
  if (sweep_.cancelled()) {
    ended.set_phase(v1::PHASE_CANCELLED);
    ended.set_message("cancelled on request");
  } else if (ended.created() < ended.total()) {
    ended.set_message(absl::StrCat("stopped, as its first ", ended.failed(), " trials all failed; ",
                                   first_failure_));
  } else if (ended.failed() > 0) {
    ended.set_message(
        absl::StrCat(ended.failed(), " of ", ended.total(), " trials failed; ", first_failure_));
  } else if (sweep_.shown().has_goal() && !ended.has_best()) {
    ended.set_message(absl::StrCat("no trial succeeded with a finite value of ",
                                   Quote(goal().metric()),
                                   "; `slipway get` on a trial shows its "
                                   "metrics"));
  } else {
    ended.set_phase(v1::PHASE_SUCCEEDED);
    ended.set_message(
        ended.cancelled() == 0
            ? ""
            : absl::StrCat(ended.cancelled(), " of ", ended.total(), " trials were cancelled"));
  }
}

std::vector<StoredTrial> SweepState::TakeChanged() {
  std::vector<StoredTrial> trials;
  for (auto& [number, trial] : std::exchange(changed_, {})) trials.push_back(std::move(trial));
  return trials;
}

}  // namespace slipway::experiment
