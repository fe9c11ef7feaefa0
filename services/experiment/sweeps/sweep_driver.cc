#include "services/experiment/sweeps/sweep_driver.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "services/experiment/lifecycle/dependencies.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/model/experiment_id.h"
#include "services/experiment/model/record_state.h"
#include "services/experiment/scheduler/policy/quota.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kObstacleRetry = absl::Seconds(1);

// So a trial that is stopped overshoots its rung by about a twentieth.
absl::Duration PauseBetweenReads(const Record& record, bool stops_early, absl::Time now) {
  const absl::Duration age = now - FromProto(record.experiment().status().start_time());
  return std::clamp(age / 20, absl::Milliseconds(stops_early ? 100 : 1000), absl::Seconds(10));
}

}  // namespace

SweepDriver::SweepDriver(const SweepParts& parts, uint64_t epoch, const StoredSweep& sweep,
                         Record pattern)
    : parts_(parts),
      epoch_(epoch),
      space_(pattern.experiment().spec().sweep()),
      stops_early_(pattern.experiment().spec().sweep().has_early_stopping()),
      state_(sweep, pattern.experiment().spec().sweep()),
      pattern_(std::move(pattern)),
      saved_sweep_(sweep.SerializeAsString()) {
  pattern_.mutable_experiment()->mutable_spec()->clear_sweep();
}

absl::StatusOr<std::unique_ptr<SweepDriver>> SweepDriver::Load(const SweepParts& parts,
                                                               uint64_t epoch,
                                                               const std::string& id) {
  ASSIGN_OR_RETURN(const StoredSweep sweep, parts.store.GetSweep(id));
  ASSIGN_OR_RETURN(Record pattern, parts.store.GetSweepPattern(id));
  std::unique_ptr<SweepDriver> driver(new SweepDriver(parts, epoch, sweep, std::move(pattern)));
  RETURN_IF_ERROR(driver->LoadTrials());
  return driver;
}

absl::Status SweepDriver::LoadTrials() {
  constexpr int kTrialsInRead = 1000;
  const v1::Sweep& sweep = state_.sweep().shown();
  for (int next = 1; next <= sweep.status().created();) {
    ASSIGN_OR_RETURN(auto trials, parts_.store.ListTrials(sweep.id(), next, kTrialsInRead));
    if (trials.empty()) return absl::DataLossError("trials of a sweep are missing from the store");
    next = trials.back().shown().number() + 1;
    for (StoredTrial& trial : trials) state_.Restore(std::move(trial));
  }
  for (const auto& [number, trial] : state_.unfinished()) {
    absl::StatusOr<Record> record = parts_.store.Get(trial.shown().experiment_id());
    if (!absl::IsNotFound(record.status())) RETURN_IF_ERROR(record.status());
    tracked_[number].record =
        record.ok() ? std::make_shared<const Record>(*std::move(record)) : nullptr;
  }
  return absl::OkStatus();
}

void SweepDriver::NoteRecord(const RecordPtr& record) {
  const auto found = tracked_.find(record->experiment().trial());
  if (found == tracked_.end() || found->second.record == nullptr) return;
  // A load may have overtaken the news.
  const auto sequence = [](const RecordPtr& one) { return one->experiment().status().sequence(); };
  if (sequence(record) >= sequence(found->second.record)) found->second.record = record;
}

absl::StatusOr<absl::Time> SweepDriver::Advance(absl::Time now) {
  if (has_ended()) return absl::InfiniteFuture();
  TakeNews(now);
  RETURN_IF_ERROR(Save(now));
  RETURN_IF_ERROR(StopTrials(now));
  RETURN_IF_ERROR(CreateTrials(now));

  absl::Time next = state_.Room() > 0 ? creation_retry_ : absl::InfiniteFuture();
  for (const auto& [number, trial] : tracked_) {
    if (!HasCurve(trial)) continue;
    next = std::min(
        next, IsSettled(*trial.record) ? curve_retry_ : std::max(trial.next_read, curve_retry_));
  }
  return next;
}

// A trial whose replicas never all started is left out, as its target may be away for good.
bool SweepDriver::HasCurve(const Tracked& trial) const {
  return state_.sweep().shown().has_goal() && trial.record != nullptr && !trial.record->deleted() &&
         trial.record->experiment().status().has_start_time();
}

void SweepDriver::TakeNews(absl::Time now) {
  constexpr size_t kCurvesInRead = 64;
  std::vector<int> due;
  std::vector<int> others;
  for (const auto& [number, trial] : tracked_) {
    const bool is_due = HasCurve(trial) && (IsSettled(*trial.record) || trial.next_read <= now);
    (is_due ? due : others).push_back(number);
  }
  for (const int number : others) state_.NoteRecord(number, tracked_.at(number).record.get());
  for (auto first = due.begin(); first != due.end() && now >= curve_retry_;) {
    const auto last = first + std::min<ptrdiff_t>(kCurvesInRead, due.end() - first);
    ReadCurves({std::exchange(first, last), last}, now);
  }
  std::erase_if(tracked_,
                [this](const auto& one) { return !state_.unfinished().contains(one.first); });
}

void SweepDriver::ReadCurves(const std::vector<int>& numbers, absl::Time now) {
  std::vector<const Record*> records;
  records.reserve(numbers.size());
  for (const int number : numbers) records.push_back(tracked_.at(number).record.get());
  const auto curves = parts_.read_curves(records, state_.sweep().shown().goal().metric());
  curve_obstacle_.clear();
  // A target that has been removed keeps its curves for good, and a cancel must not wait for them.
  if (!curves.ok() && !absl::IsFailedPrecondition(curves.status()) && !state_.sweep().cancelled()) {
    curve_obstacle_ = absl::StrCat("waiting for the trials' metrics: ", curves.status().message());
    // A submitter that hangs holds up all sweeps while it is asked.
    curve_retry_ = now + (absl::IsDeadlineExceeded(curves.status()) ? 30 : 1) * kObstacleRetry;
    return;
  }
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (curves.ok() && !(*curves)[index].series().empty()) {
      state_.NoteCurve(numbers[index], (*curves)[index].series(0));
    }
    state_.NoteRecord(numbers[index], records[index]);
    tracked_.at(numbers[index]).next_read =
        now + PauseBetweenReads(*records[index], stops_early_, now);
  }
}

absl::Status SweepDriver::Save(absl::Time now) {
  if (state_.Room() == 0) creation_obstacle_.clear();
  state_.Summarize(curve_obstacle_.empty() ? creation_obstacle_ : curve_obstacle_, now);
  const std::vector<StoredTrial> changed = state_.TakeChanged();
  std::string sweep = state_.sweep().SerializeAsString();
  if (changed.empty() && sweep == saved_sweep_) return absl::OkStatus();
  RETURN_IF_ERROR(parts_.store.AdvanceSweep(epoch_, {state_.sweep(), changed}));
  saved_sweep_ = std::move(sweep);
  for (const StoredTrial& trial : changed) {
    if (!tracked_.contains(trial.shown().number())) parts_.on_finished(trial.shown().state());
  }
  return absl::OkStatus();
}

absl::Status SweepDriver::StopTrials(absl::Time now) {
  std::vector<std::future<absl::StatusOr<RecordPtr>>> writes;
  // The last first, so that a trial in the queue does not start in the place of an older one.
  for (auto entry = tracked_.rbegin(); entry != tracked_.rend(); ++entry) {
    const RecordPtr& record = entry->second.record;
    const std::string& why = state_.unfinished().at(entry->first).stop_reason();
    if (record == nullptr || IsSettled(*record) || IsEnding(*record)) continue;
    if (why.empty() && !state_.sweep().cancelled()) continue;
    const auto stop = [why, now](Record& stored) {
      if (IsSettled(stored) || IsEnding(stored)) return Change();
      return why.empty() ? *Cancel(stored, now, "its sweep was cancelled")
                         : StopEarly(stored, now, why);
    };
    writes.push_back(FutureOf<RecordPtr>([&](Store::Done done) {
      parts_.store.MutateAsLeader(epoch_, record->experiment().id(), stop, std::move(done));
    }));
  }
  for (auto& write : writes) {
    const absl::StatusOr<RecordPtr> stopped = write.get();
    if (!absl::IsNotFound(stopped.status())) RETURN_IF_ERROR(stopped.status());
    if (stopped.ok()) NoteRecord(*stopped);
  }
  return absl::OkStatus();
}

absl::Status SweepDriver::CreateTrials(absl::Time now) {
  if (state_.Room() == 0 || now < creation_retry_) return absl::OkStatus();
  const auto is_refusal = [](const absl::Status& status) {
    return absl::IsResourceExhausted(status) || absl::IsFailedPrecondition(status);
  };
  absl::Status created = Create(state_.Room(), now);
  // A namespace's queue may have room for some.
  for (int count = state_.Room() / 2; is_refusal(created) && count > 0; count /= 2) {
    created = Create(count, now);
  }
  if (!is_refusal(created)) RETURN_IF_ERROR(created);
  creation_obstacle_ =
      created.ok() ? "" : absl::StrCat("waiting to create a trial: ", created.message());
  creation_retry_ = created.ok() ? now : now + kObstacleRetry;
  return Save(now);
}

absl::Status SweepDriver::Create(int count, absl::Time now) {
  RETURN_IF_ERROR(parts_.check_room(pattern_.target(), count));
  SweepStep step{state_.sweep()};
  v1::SweepStatus& status = *step.sweep.mutable_shown()->mutable_status();
  std::vector<RecordPtr> records;
  for (; count > 0; --count) {
    status.set_created(status.created() + 1);
    const Assignment values = space_.At(status.created());
    const Record& record =
        step.experiments.emplace_back(DraftTrial(status.created(), values, now)).record;
    records.push_back(std::make_shared<const Record>(record));
    v1::Trial& trial = *step.trials.emplace_back().mutable_shown();
    trial.set_number(status.created());
    trial.set_experiment_id(record.experiment().id());
    trial.mutable_parameters()->insert(values.begin(), values.end());
    trial.set_state(v1::TRIAL_STATE_PENDING);
  }
  std::vector<StoredTrial> trials = step.trials;
  RETURN_IF_ERROR(parts_.store.AdvanceSweep(epoch_, std::move(step)));
  for (StoredTrial& trial : trials) state_.NoteCreated(std::move(trial));
  for (const RecordPtr& record : records) tracked_[record->experiment().trial()].record = record;
  saved_sweep_ = state_.sweep().SerializeAsString();
  return absl::OkStatus();
}

Insertion SweepDriver::DraftTrial(int number, const Assignment& values, absl::Time now) const {
  const v1::Sweep& sweep = state_.sweep().shown();
  Insertion draft{pattern_};
  v1::Experiment& experiment = *draft.record.mutable_experiment();
  experiment.set_id(NewExperimentId());
  experiment.set_sweep_id(sweep.id());
  experiment.set_trial(number);
  *experiment.mutable_spec() = TrialSpec(experiment.spec(), sweep.id(), number, values);
  draft.change = Begin(draft.record, now);
  if (const Limits& limits = parts_.limits.Of(sweep.namespace_()); limits.any()) {
    draft.admit = std::bind_front(ApplyLimits, limits);
  }
  return draft;
}

}  // namespace slipway::experiment
