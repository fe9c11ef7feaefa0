#include "services/submitter/core/log_expiry.h"

#include <prometheus/counter.h>
#include <prometheus/registry.h>

#include "common/base/log.h"
#include "common/base/retention.h"

namespace slipway::submitter {
namespace {

constexpr int kExpiriesInBatch = 100;

}  // namespace

LogExpiry::LogExpiry(EventLoop& loop, EventLoop& cleanup_loop, Ledger& ledger, const LogStore& logs,
                     prometheus::Registry& metrics, absl::Duration retention)
    : loop_(loop),
      cleanup_loop_(cleanup_loop),
      ledger_(ledger),
      logs_(logs),
      failures_(prometheus::BuildCounter()
                    .Name("slipway_submitter_log_expiry_failures_total")
                    .Help("Failures to remove logs that are past their retention.")
                    .Register(metrics)
                    .Add({})),
      retention_(retention) {}

void LogExpiry::Start() {
  if (retention_ != absl::InfiniteDuration()) SweepAfter(absl::ZeroDuration());
}

void LogExpiry::SweepAfter(absl::Duration delay) {
  loop_.At(loop_.Now() + delay, [this] { Sweep(); });
}

void LogExpiry::Sweep() {
  const auto due = ledger_.ReleasedBefore(loop_.Now() - retention_, kExpiriesInBatch);
  if (!due.ok()) Report(due.status());
  if (!due.ok() || due->empty()) return SweepAfter(SweepInterval(retention_));
  cleanup_loop_.Post([this, due = *due] { RemoveFiles(due); });
}

void LogExpiry::RemoveFiles(const std::vector<AttemptKey>& due) {
  std::vector<AttemptKey> done;
  std::vector<AttemptKey> failed;
  for (const AttemptKey& key : due) {
    const absl::Status removed = logs_.ExpireThrough(key);
    if (!removed.ok()) Report(removed);
    (removed.ok() ? done : failed).push_back(key);
  }
  log::Info("logs expired", {{"experiments", done.size()}});
  loop_.Post([this, done, failed] {
    const absl::Status noted = ledger_.FinishExpiry(done, failed);
    if (!noted.ok()) Report(noted);
    SweepAfter(noted.ok() ? absl::ZeroDuration() : SweepInterval(retention_));
  });
}

void LogExpiry::Report(const absl::Status& failure) {
  log::Warning("cannot remove expired logs", {{"error", failure}});
  failures_.Increment();
}

}  // namespace slipway::submitter
