#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"
#include "services/experiment/store/catalog.h"
#include "services/experiment/targets/submitters.h"
#include "slipway/v1/target_service.pb.h"

namespace slipway::internal::v1 {
class TargetSourceService;
}  // namespace slipway::internal::v1

namespace slipway::experiment {

// What each target offers. The last answer of its submitter is kept, so that forms and submits
// work through an outage. Thread-safe.
class Targets {
 public:
  Targets(const TargetLinks& links, Catalog& catalog);
  ~Targets();

  absl::StatusOr<v1::ListTargetsResponse> List(const Caller& caller,
                                               const v1::ListTargetsRequest& request);

  // `name` is that of a target. One that has never answered has an outage and no backend.
  absl::StatusOr<v1::Target> Describe(const std::string& name);

 private:
  std::vector<std::string> names_;
  const std::unique_ptr<Submitters<internal::v1::TargetSourceService>> submitters_;
  Catalog& catalog_;
};

}  // namespace slipway::experiment
