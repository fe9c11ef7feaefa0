#pragma once

#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "services/submitter/base/blocking_worker.h"
#include "services/submitter/provisioning/target_config.h"

namespace slipway::submitter::provisioning {

// A worker for each storage of a target, so that one which hangs delays no other. Thread-safe.
class StorageWorkers {
 public:
  explicit StorageWorkers(const TargetConfig& config) {
    workers_[config.own_storage.name];
    for (const Storage& storage : config.storages) workers_[storage.name];
  }

  BlockingWorker& Of(const Storage& storage) { return workers_.at(storage.name); }

 private:
  std::map<std::string, BlockingWorker> workers_;
};

inline std::string DescribeHang(const Storage& storage) {
  return absl::StrCat("storage \"", storage.name, "\" does not answer");
}

}  // namespace slipway::submitter::provisioning
