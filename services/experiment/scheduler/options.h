#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/server/flags.h"
#include "services/experiment/scheduler/policy/namespace_limits.h"

namespace slipway::experiment {

// The admin's limits, as written.
struct LimitOptions {
  std::string max_running = "unlimited";
  std::string max_queued = "unlimited";
  // A YAML mapping.
  std::string namespace_limits;

  void AddTo(Flags& flags);
  absl::StatusOr<NamespaceLimits> Parse() const;
};

}  // namespace slipway::experiment
