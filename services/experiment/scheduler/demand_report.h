#pragma once

#include "services/experiment/scheduler/policy/decision.h"
#include "slipway/internal/v1/submitter_service.pb.h"

namespace slipway::experiment {

// What a target is told of the jobs that wait for it to grow. A job is in it whole, or not at all.
inline internal::v1::ShowDemandRequest ReportDemand(const TargetFindings& findings) {
  constexpr int kMostReplicas = 2000;
  constexpr size_t kMostBytes = 1 << 20;
  internal::v1::ShowDemandRequest report;
  int replicas = 0;
  size_t bytes = 0;
  for (const auto& [shape, jobs] : findings.wanted) {
    bytes += shape->demand.ByteSizeLong();
    if (replicas >= kMostReplicas || bytes > kMostBytes) break;
    for (const Demand::Role& role : shape->demand.roles()) {
      internal::v1::WantedReplicas& wanted = *report.add_wanted();
      wanted.set_resources(role.resources());
      *wanted.mutable_placement() = role.placement();
      wanted.set_count(role.replicas() * jobs);
      replicas += wanted.count();
    }
  }
  return report;
}

}  // namespace slipway::experiment
