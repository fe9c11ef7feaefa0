#include "services/experiment/sweeps/sweep_controller.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <utility>

#include "common/base/log.h"
#include "common/spec/names.h"

namespace slipway::experiment {

SweepController::SweepController(SweepParts parts, LeaderElector& elector,
                                 prometheus::Registry& metrics)
    : parts_(std::move(parts)) {
  running_ = &prometheus::BuildGauge()
                  .Name("slipway_sweeps_running")
                  .Help("Sweeps that have not ended, on the leader.")
                  .Register(metrics)
                  .Add({});
  auto& trials = prometheus::BuildCounter()
                     .Name("slipway_sweep_trials_total")
                     .Help("Trials of sweeps that have finished, by their state.")
                     .Register(metrics);
  std::map<v1::TrialState, prometheus::Counter*> counters;
  for (const v1::TrialState state : {v1::TRIAL_STATE_SUCCEEDED, v1::TRIAL_STATE_STOPPED,
                                     v1::TRIAL_STATE_FAILED, v1::TRIAL_STATE_CANCELLED}) {
    counters[state] = &trials.Add({{"state", TrialStateWord(state)}});
  }
  parts_.on_finished = [counters](v1::TrialState state) { counters.at(state)->Increment(); };

  ElectionCallbacks callbacks;
  callbacks.elected = [this](const Leadership& lead, const std::vector<RecordPtr>& /*active*/) {
    busy_ = true;  // Until it knows.
    loop_.Post([this, epoch = lead.epoch] { SetEpoch(epoch); });
  };
  callbacks.changed = [this](const RecordPtr& record) {
    if (record->experiment().sweep_id().empty()) return;
    loop_.Post([this, record] {
      const auto found = entries_.find(record->experiment().sweep_id());
      if (found == entries_.end()) return;
      found->second.driver->NoteRecord(record);
      AdvanceSoon(found->first);
    });
  };
  callbacks.deposed = [this] { loop_.Post([this] { SetEpoch(0); }); };
  elector.Subscribe(std::move(callbacks));
}

void SweepController::Stop() {
  stopped_ = true;
  loop_.Stop();
}

void SweepController::Refresh() {
  loop_.Post([this] { Scan(); });
}

void SweepController::SetEpoch(uint64_t epoch) {
  epoch_ = epoch;
  entries_.clear();
  if (epoch == 0) ShowCount();
  Scan();
}

// Another replica may have stored a sweep or its cancel, and neither has an event.
void SweepController::Scan() {
  scan_timer_ = nullptr;
  if (epoch_ == 0 || stopped_) return;
  scan_timer_ = loop_.After(absl::Seconds(1), [this] { Scan(); });
  const absl::StatusOr<std::vector<StoredSweep>> running = parts_.store.ListRunningSweeps();
  if (!running.ok()) return log::Warning("cannot read the sweeps", {{"error", running.status()}});
  for (const StoredSweep& sweep : *running) {
    const std::string& id = sweep.shown().id();
    if (const auto known = entries_.find(id); known != entries_.end()) {
      if (!sweep.cancelled()) continue;
      known->second.driver->NoteCancelled();
    } else if (auto driver = SweepDriver::Load(parts_, epoch_, id); driver.ok()) {
      entries_[id].driver = *std::move(driver);
    } else {
      log::Warning("cannot read a sweep", {{"sweep", id}, {"error", driver.status()}});
      continue;
    }
    AdvanceSoon(id);
  }
  ShowCount();
}

// After the news that has been posted so far, so that one step takes in all of it.
void SweepController::AdvanceSoon(const std::string& id) {
  Entry& entry = entries_.at(id);
  if (std::exchange(entry.is_due, true)) return;
  entry.timer = nullptr;
  loop_.Post([this, id] { Advance(id); });
}

void SweepController::Advance(const std::string& id) {
  const auto found = entries_.find(id);
  if (found == entries_.end() || stopped_) return;
  Entry& entry = found->second;
  entry.is_due = false;
  const absl::StatusOr<absl::Time> next = entry.driver->Advance(loop_.Now());
  if (!next.ok()) {
    if (!absl::IsAborted(next.status())) {
      log::Warning("cannot advance a sweep", {{"sweep", id}, {"error", next.status()}});
    }
    entries_.erase(found);  // The next scan loads it again.
  } else if (entry.driver->has_ended()) {
    log::Info("sweep ended", {{"sweep", id}});
    entries_.erase(found);
    ShowCount();
  } else if (*next != absl::InfiniteFuture()) {
    entry.timer = loop_.After(std::max(*next - loop_.Now(), absl::ZeroDuration()),
                              [this, id] { AdvanceSoon(id); });
  }
}

void SweepController::ShowCount() {
  busy_ = !entries_.empty();
  running_->Set(static_cast<double>(entries_.size()));
}

}  // namespace slipway::experiment
