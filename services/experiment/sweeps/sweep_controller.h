#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>

#include "common/event/event_loop.h"
#include "services/experiment/election/leader_elector.h"
#include "services/experiment/sweeps/sweep_driver.h"

namespace prometheus {
class Gauge;
class Registry;
}  // namespace prometheus

namespace slipway::experiment {

// Drives every sweep that has not ended, while its replica leads. It keeps nothing that the store
// lacks.
class SweepController {
 public:
  // The store must be closed before this is destroyed.
  SweepController(SweepParts parts, LeaderElector& elector, prometheus::Registry& metrics);
  ~SweepController() { Stop(); }

  void Start() { loop_.Start(); }
  void Stop();

  // Has it look for new and cancelled sweeps now, and not within a second. Thread-safe.
  void Refresh();

  // Whether any sweep has not ended. Thread-safe.
  bool busy() const { return busy_; }

 private:
  struct Entry {
    std::unique_ptr<SweepDriver> driver;
    OperationHandle timer;
    // Its timer is to fire at once.
    bool is_due = false;
  };

  void SetEpoch(uint64_t epoch);
  void Scan();
  void AdvanceSoon(const std::string& id);
  void Advance(const std::string& id);
  void ShowCount();

  SweepParts parts_;
  prometheus::Gauge* running_ = nullptr;
  std::atomic<bool> busy_ = false;
  std::atomic<bool> stopped_ = false;

  // Only the loop touches the rest, which therefore goes before it.
  EventLoop loop_;
  // Zero between terms.
  uint64_t epoch_ = 0;
  OperationHandle scan_timer_;
  std::map<std::string, Entry> entries_;
};

}  // namespace slipway::experiment
