#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/spec/violations.h"
#include "services/experiment/targets/submitters.h"
#include "slipway/internal/v1/attempt.pb.h"
#include "slipway/v1/validation_service.pb.h"

namespace slipway::v1 {
class Environment;
class SpecValidationService;
class Template;
}  // namespace slipway::v1

namespace slipway::internal::v1 {
class DefinitionSourceService;
class SubmitterService;
}  // namespace slipway::internal::v1

namespace slipway::experiment {

// Asks the validator and a target whether a spec may run. Thread-safe.
class SpecChecker {
 public:
  SpecChecker(Link validator, const TargetLinks& targets);
  ~SpecChecker();

  // Violations are INVALID_ARGUMENT.
  absl::StatusOr<v1::ValidateSpecResponse> Validate(const v1::ValidateSpecRequest& request);

  // The same, with violations as a normal answer.
  absl::StatusOr<v1::ValidateSpecResponse> Judge(const v1::ValidateSpecRequest& request);

  // From JSON or YAML.
  absl::StatusOr<v1::Template> ReadTemplate(const std::string& text);
  absl::StatusOr<v1::Environment> ReadEnvironment(const std::string& text);

  // The specs of a file, each with its line numbers.
  absl::StatusOr<std::vector<std::string>> Split(const std::string& text);

  // The name of the target that `meta.target` means.
  absl::StatusOr<std::string> ResolveTarget(const std::string& name) const;

  // Returns the target's warnings; what it can never run is INVALID_ARGUMENT. A submitter that
  // does not answer refuses nothing here: it has its say when the attempt starts. One that belongs
  // to another store is FAILED_PRECONDITION.
  absl::StatusOr<Violations> Check(const std::string& target, internal::v1::AttemptPlan plan,
                                   bool dry_run);

 private:
  const std::unique_ptr<Peer<v1::SpecValidationService>> validator_;
  const std::unique_ptr<Peer<internal::v1::DefinitionSourceService>> definitions_;
  const std::string default_target_;
  std::map<std::string, std::unique_ptr<Peer<internal::v1::SubmitterService>>> submitters_;
};

}  // namespace slipway::experiment
