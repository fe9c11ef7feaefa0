#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "services/submitter/backend/capacity_cache.h"
#include "services/submitter/core/core.h"
#include "services/submitter/core/log_expiry.h"
#include "services/submitter/logs/log_feeds.h"

namespace slipway::submitter {

// A whole submitter, less its transport: the parts, their threads, and the order in which they end.
class Submitter {
 public:
  struct Settings {
    std::string directory;
    int64_t max_log_bytes = 0;
    absl::Duration finish_grace;
    absl::Duration keep_logs = absl::InfiniteDuration();
    // As for StoreGuard.
    std::string accepted_installation;
    Monitor::ReadCurves read_curves;

    LogStore logs() const { return {directory + "/logs", max_log_bytes}; }
    std::string backend_directory() const { return directory + "/backend"; }
  };

  // Locks the directory, starts the backend, and takes up the attempts that an earlier process
  // left.
  static absl::StatusOr<std::unique_ptr<Submitter>> Create(const Settings& settings,
                                                           std::unique_ptr<Backend> backend,
                                                           prometheus::Registry& metrics);
  // Jobs go on. All streams must be gone.
  ~Submitter();

  // Ends all streams, now and later.
  void Close();

  const std::string& directory() const { return directory_; }
  Backend& backend() { return *backend_; }
  CapacityCache& capacity() { return capacity_; }
  const LogStore& logs() const { return logs_; }
  const StoreGuard& store_guard() const { return ledger_->store_guard(); }

  // Each is for the thread of its loop. Reading logs has its own so that it delays no verdict.
  Core& core() { return *core_; }
  EventLoop& core_loop() { return core_loop_; }
  LogFeeds& feeds() { return *feeds_; }
  EventLoop& feeds_loop() { return feeds_loop_; }

 private:
  explicit Submitter(const Settings& settings)
      : directory_(settings.directory), logs_(settings.logs()) {}

  absl::Status Assemble(const Settings& settings, prometheus::Registry& metrics);

  const std::string directory_;
  FileDescriptor lock_;
  const LogStore logs_;
  CapacityCache capacity_;
  std::unique_ptr<Ledger> ledger_;
  EventLoop core_loop_;
  EventLoop feeds_loop_;
  EventLoop cleanup_loop_;
  std::unique_ptr<LogFeeds> feeds_;
  std::unique_ptr<Core> core_;
  std::unique_ptr<LogExpiry> log_expiry_;
  // Last, so that it stops reporting before the core is destroyed.
  std::unique_ptr<Backend> backend_;
};

}  // namespace slipway::submitter
