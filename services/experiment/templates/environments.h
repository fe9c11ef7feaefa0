#pragma once

#include "services/experiment/targets/spec_checker.h"
#include "services/experiment/templates/collection.h"
#include "slipway/v1/environment_service.pb.h"
#include "slipway/v1/experiment.pb.h"

namespace slipway::experiment {

// What EnvironmentService does, with no transport. Thread-safe.
class Environments {
 public:
  Environments(Catalog& catalog, SpecChecker& checker)
      : collection_(catalog, "environment"), checker_(checker) {}

  using Result = absl::StatusOr<v1::Environment>;

  Result Create(const Caller& caller, const v1::CreateEnvironmentRequest& request);
  Result Get(const Caller& caller, const v1::GetEnvironmentRequest& request);
  Result Update(const Caller& caller, const v1::UpdateEnvironmentRequest& request);
  Result Delete(const Caller& caller, const v1::DeleteEnvironmentRequest& request);
  absl::StatusOr<v1::ListEnvironmentsResponse> List(const Caller& caller,
                                                    const v1::ListEnvironmentsRequest& request);

  // Notes in `experiment` what its `environment.name` means, with a warning if that will not be
  // all there. If `earlier`, its former self or its original, has the same name, the meaning stays.
  // An unknown name is INVALID_ARGUMENT.
  absl::Status Resolve(v1::Experiment& experiment, const v1::Experiment& earlier = {});

 private:
  template <typename Request>
  Result Read(const Request& request);
  absl::StatusOr<Violations> Judge(const v1::Environment& environment,
                                   const std::string& framework);
  absl::Status Check(const v1::Environment& environment);

  Collection<v1::Environment> collection_;
  SpecChecker& checker_;
};

}  // namespace slipway::experiment
