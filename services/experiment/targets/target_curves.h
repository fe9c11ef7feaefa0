#pragma once

#include <memory>
#include <string>
#include <vector>

#include "services/experiment/model/record.pb.h"
#include "services/experiment/targets/submitters.h"
#include "slipway/v1/metrics_service.pb.h"

namespace slipway::internal::v1 {
class MetricsSourceService;
}

namespace slipway::experiment {

// Reads experiments' series from their submitters. Thread-safe.
class TargetCurves {
 public:
  explicit TargetCurves(const TargetLinks& targets);
  ~TargetCurves();

  // One for each of `records`, which are of one target. No `names` stands for all.
  // FAILED_PRECONDITION if the server no longer has that target.
  absl::StatusOr<std::vector<v1::Metrics>> Read(const std::vector<const Record*>& records,
                                                const std::vector<std::string>& names,
                                                bool latest_only);

 private:
  const std::unique_ptr<Submitters<internal::v1::MetricsSourceService>> submitters_;
};

}  // namespace slipway::experiment
