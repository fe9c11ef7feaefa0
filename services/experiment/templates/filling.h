#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "services/experiment/templates/spec_tree.h"
#include "services/experiment/templates/values.h"
#include "slipway/v1/template_service.pb.h"

namespace slipway::experiment {

using Form = v1::PreviewTemplateRequest;
using Findings = google::protobuf::RepeatedPtrField<v1::ParameterViolation>;

// The template as a form shows it: presets become choices, and a built-in job type loses the
// parameters of directories if the target has no storage.
v1::Template ForTarget(v1::Template definition, const v1::Target& target);

// A template with the values of a form put in.
struct Filling {
  // One parameter's part in one field.
  struct Use {
    std::string path;
    std::string parameter;
    std::string text;
  };

  // With a stand-in for each value that was refused.
  Tree spec;
  // Defaults included, credentials left out.
  Params params;
  std::vector<Use> uses;
  // The parameters whose values were refused.
  std::set<std::string> refused;
  Findings violations;

  // Ties a finding about the spec to the parameter that caused it, if one did.
  v1::ParameterViolation Blame(const v1::Violation& violation) const;
  // The same for the details of an error.
  absl::Status Blame(const absl::Status& status) const;
};

enum class Refused { kStandIn, kLeaveEmpty };

Filling Fill(const v1::Template& definition, const Form& form, const v1::Target& target,
             Refused refused = Refused::kStandIn);

// INVALID_ARGUMENT, with "params.NAME" as the field wherever a parameter is the cause.
absl::Status ToStatus(const Findings& violations);

}  // namespace slipway::experiment
