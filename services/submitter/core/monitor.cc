#include "services/submitter/core/monitor.h"

#include <algorithm>
#include <utility>

namespace slipway::submitter {
namespace {

// A stalled job holds its room until it has been looked into.
constexpr absl::Duration kDiagnosisLimit = absl::Minutes(1);

}  // namespace

template <typename Work, typename Use>
void Monitor::Run(BlockingWorker& worker, const AttemptKey& key, Work work, Use use) {
  worker.Post([this, key, work = std::move(work), use = std::move(use)] {
    if (stopped_) return;
    parts_.loop.Post([this, key, use, result = work()] {
      if (Attempt* attempt = parts_.find(key)) use(*attempt, result);
    });
  });
}

void Monitor::Attend(const Attempt& attempt) {
  const AttemptKey key = attempt.job()->key();
  if (attempt.AwaitsDiagnosis()) return Diagnose(attempt, watches_[key]);
  if (attempt.progress().verdict || watches_.contains(key) || !attempt.StartTime()) return;
  SampleAfter(key, parts_.backend.sampling_pauses().first);
  if (attempt.CountsSteps()) CheckSteps(key);
}

void Monitor::Stop() {
  stopped_ = true;
  workers_.reset();
}

void Monitor::SampleAfter(const AttemptKey& key, absl::Duration pause) {
  const auto note = [this, key, pause](Attempt& attempt, const v1::ResourceUseReport& report) {
    for (const v1::ReplicaUse& row : report.replicas()) attempt.NoteUse(row);
    SampleAfter(key, std::min(2 * pause, parts_.backend.sampling_pauses().longest));
  };
  watches_[key].sampling = parts_.loop.After(pause, [this, key, note] {
    const auto measure = [this, running = RunningAttempt(*parts_.find(key))] {
      return MeasureUse(parts_.backend, running, ProbeKind::kTotals);
    };
    Run(workers_->sampler, key, measure, note);
  });
}

void Monitor::CheckSteps(const AttemptKey& key) {
  const auto read = [this, job = parts_.find(key)->job()] { return parts_.read_curves(*job); };
  const auto note = [this, key, began = parts_.loop.Now()](Attempt& attempt,
                                                           const absl::StatusOr<Curves>& curves) {
    if (attempt.progress().verdict) return;
    Watch& watch = watches_.at(key);
    watch.step_check = parts_.loop.After(std::min(attempt.StallTimeout() / 8, absl::Seconds(30)),
                                         [this, key] { CheckSteps(key); });
    // Steps that cannot be read are no sign of a stall.
    if (!curves.ok()) return;
    std::map<std::string, double> steps;
    for (const auto& [name, points] : curves->series()) steps[name] = points.back().step;
    const bool have_advanced = std::exchange(watch.steps, steps) != steps;
    attempt.NoteSteps(have_advanced ? parts_.loop.Now() : began, have_advanced);
    if (!have_advanced) parts_.reconsider(key);
  };
  Run(workers_->step_reader, key, read, note);
}

void Monitor::Diagnose(const Attempt& attempt, Watch& watch) {
  if (watch.diagnosis_limit) return;
  const AttemptKey key = attempt.job()->key();
  const auto note = [this, key](Attempt& stalled, const StallDiagnosis& diagnosis) {
    stalled.NoteDiagnosis(diagnosis.cause, diagnosis.summary);
    parts_.reconsider(key);
  };
  watch.diagnosis_limit = parts_.loop.After(kDiagnosisLimit, [this, key, note] {
    note(*parts_.find(key), {.summary = "its stacks could not be read in time"});
  });
  const auto diagnose = [this, running = RunningAttempt(attempt)] {
    return DiagnoseStall(parts_.backend, parts_.logs, running);
  };
  Run(workers_->diagnoser, key, diagnose, note);
}

}  // namespace slipway::submitter
