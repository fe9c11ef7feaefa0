#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/server/flags.h"
#include "services/experiment/retention/pruner.h"

namespace prometheus {
class Registry;
}

namespace slipway::experiment {

// The admin's retention, as written.
struct RetentionOptions {
  std::string keep_events = "30d";
  std::string keep_experiments = "forever";

  void AddTo(Flags& flags);
  // Failures are counted in `metrics`.
  absl::StatusOr<Pruner::Options> Parse(prometheus::Registry& metrics) const;
};

}  // namespace slipway::experiment
