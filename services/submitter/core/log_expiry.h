#pragma once

#include <vector>

#include "absl/time/time.h"
#include "common/event/event_loop.h"
#include "services/submitter/core/ledger.h"
#include "services/submitter/logs/log_store.h"

namespace prometheus {
class Counter;
class Registry;
}  // namespace prometheus

namespace slipway::submitter {

// Removes the logs and curves of experiments whose last attempt was released `retention` ago, a
// batch at a time. It lives on the thread of `loop`, and removes files on that of `cleanup_loop`.
// Both must be stopped before it is destroyed.
class LogExpiry {
 public:
  LogExpiry(EventLoop& loop, EventLoop& cleanup_loop, Ledger& ledger, const LogStore& logs,
            prometheus::Registry& metrics, absl::Duration retention);

  void Start();

 private:
  void Sweep();
  void SweepAfter(absl::Duration delay);
  void RemoveFiles(const std::vector<AttemptKey>& due);
  void Report(const absl::Status& failure);

  EventLoop& loop_;
  EventLoop& cleanup_loop_;
  Ledger& ledger_;
  const LogStore& logs_;
  prometheus::Counter& failures_;
  const absl::Duration retention_;
};

}  // namespace slipway::submitter
