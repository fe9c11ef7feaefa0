#include "services/experiment/retention/pruner.h"

#include <algorithm>
#include <string>
#include <vector>

#include "common/base/audit_log.h"
#include "common/base/retention.h"
#include "common/base/status_macros.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

constexpr int kExperimentsInBatch = 50;
constexpr int kRowsInBatch = 1000;
constexpr absl::Duration kSpareSnapshotLife = absl::Hours(24);
// Each expiry costs a submitter a sync, so a backlog is worked off at a pace.
constexpr absl::Duration kPauseBetweenBatches = absl::Milliseconds(250);

Change Expire(Record& record, absl::Time now) {
  record.mutable_experiment()->mutable_status()->set_message(
      "expired: it ended longer ago than this server keeps experiments (keepExperiments)");
  return Delete(record, now);
}

void AuditExpiry(const v1::Experiment& experiment) {
  log::Audit({{"user", ""},
              {"action", "ExpireExperiment"},
              {"resource", experiment.id()},
              {"namespace", experiment.spec().meta().namespace_()},
              {"outcome", "OK"}});
}

}  // namespace

void Pruner::Start() {
  loop_.Post([this] { Sweep(); });
  loop_.Start();
}

void Pruner::Sweep() {
  const absl::StatusOr<bool> more = PruneOnce(loop_.Now());
  if (!more.ok()) {
    log::Warning("cannot prune the store", {{"error", more.status()}});
    options_.on_failure();
  }
  const absl::Duration pause =
      more.value_or(false)
          ? kPauseBetweenBatches
          : SweepInterval(std::min(options_.keep_events, options_.keep_experiments));
  loop_.At(loop_.Now() + pause, [this] { Sweep(); });
}

absl::StatusOr<bool> Pruner::PruneOnce(absl::Time now) {
  const PruneCutoffs cutoffs{.events = now - options_.keep_events,
                             .requests = now - kRequestMemory,
                             .snapshots = now - kSpareSnapshotLife,
                             .sweeps = now - options_.keep_experiments,
                             .limit = kRowsInBatch};
  ASSIGN_OR_RETURN(const bool more_rows, store_.Prune(cutoffs));
  if (options_.keep_experiments == absl::InfiniteDuration()) return more_rows;
  ASSIGN_OR_RETURN(const bool more_experiments, ExpireExperiments(now));
  return more_rows || more_experiments;
}

absl::StatusOr<bool> Pruner::ExpireExperiments(absl::Time now) {
  ASSIGN_OR_RETURN(const std::vector<std::string> ids,
                   store_.ListEndedBefore(now - options_.keep_experiments, kExperimentsInBatch));
  for (const std::string& id : ids) {
    bool was_due = false;
    const auto expire = [&](Record& record) {
      was_due = !IsActive(record);
      return was_due ? Expire(record, now) : Change();
    };
    const absl::StatusOr<RecordPtr> expired =
        Await([&](Store::Done done) { store_.Mutate(id, expire, std::move(done)); });
    if (!absl::IsNotFound(expired.status())) RETURN_IF_ERROR(expired.status());
    if (expired.ok() && was_due) AuditExpiry((*expired)->experiment());
  }
  return std::ssize(ids) == kExperimentsInBatch;
}

}  // namespace slipway::experiment
