#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/server/host.h"
#include "services/experiment/retention/options.h"
#include "services/experiment/scheduler/options.h"

namespace slipway::experiment {

struct Options {
  // Empty for this process's own.
  std::string validator;
  // "NAME=ADDRESS", with an empty address for this process's own submitter. The first is the
  // default.
  std::vector<std::string> targets;
  // Empty for DATA_DIR/experiment.
  std::string database;
  std::string key_file;
  std::vector<std::string> webhook_hosts;
  int max_preemptions = 20;
  int max_time_limits = 20;
  int max_pending_writes = 512;
  int max_unfinished = 200'000;
  LimitOptions limits;
  RetentionOptions retention;

  void AddTo(Flags& flags);
  // That of `database`, if it names one.
  std::string StoreDirectory() const;
};

absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options);

}  // namespace slipway::experiment
