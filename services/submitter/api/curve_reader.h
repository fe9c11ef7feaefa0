#pragma once

#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/base/mutex.h"
#include "services/submitter/backend/job.h"
#include "services/submitter/logs/log_store.h"
#include "services/submitter/provisioning/event_files.h"
#include "services/submitter/provisioning/storage_workers.h"
#include "slipway/internal/v1/metrics_source_service.pb.h"

namespace slipway::submitter {

// Puts an experiment's curves together from its metric lines and its event files. Thread-safe.
class CurveReader {
 public:
  CurveReader(LogStore logs, std::shared_ptr<const provisioning::TargetConfig> config)
      : logs_(std::move(logs)), config_(std::move(config)) {}

  // With `names`, the result may lack other series. If a storage hangs, then it has a warning, or
  // is an error where it could then lack one of `names`.
  absl::StatusOr<Curves> Read(const internal::v1::CurveSource& source,
                              const std::vector<std::string>& names);
  // All of a job's, or an error.
  absl::StatusOr<Curves> ReadAll(const Job& job);

 private:
  absl::StatusOr<Curves> ReadLines(const internal::v1::CurveSource& source) const;
  absl::Status AddEventFiles(const internal::v1::CurveSource& source, Curves& curves);
  std::shared_ptr<provisioning::EventFiles> FilesOf(const std::string& location);

  const LogStore logs_;
  const std::shared_ptr<const provisioning::TargetConfig> config_;
  Mutex mutex_;
  // By the location of a job directory, the last used first. Only its storage's worker reads each.
  std::list<std::pair<std::string, std::shared_ptr<provisioning::EventFiles>>> recent_
      ABSL_GUARDED_BY(mutex_);
  provisioning::StorageWorkers workers_{*config_};
};

}  // namespace slipway::submitter
