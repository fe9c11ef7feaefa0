#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "services/validator/tree/node.h"
#include "services/validator/tree/report.h"

// Changes to a spec by the path of a field, such as "spec.Worker.replicas". A path may name an
// entry of a map, or one resource ("spec.Worker.resources.memory"), but no item of a list.
namespace slipway::validator {

// Applies "path=value". `field` names the override in a report.
void ApplyOverride(absl::string_view assignment, const std::string& field, Node& spec,
                   Report& report);

// Makes the field at `path` in `spec` what it is in `source`, be that unset.
void CopyField(absl::string_view path, const Node& source, Node& spec, Report& report);

}  // namespace slipway::validator
