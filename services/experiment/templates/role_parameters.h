#pragma once

#include <string>
#include <vector>

#include "services/experiment/templates/spec_tree.h"
#include "slipway/v1/template.pb.h"

// Submarine's three parameters for each role: spec.ROLE.replicas, spec.ROLE.resourceMap.cpu and
// spec.ROLE.resourceMap.memory.
namespace slipway::experiment {

// With the values of `spec` as defaults, for the fields that hold no placeholder.
std::vector<v1::Parameter> RoleParameters(const Tree& spec);

// The field that one of these decides, such as "spec.Worker.resources".
std::string FieldOfRoleParameter(const v1::Parameter& parameter);

// Sets that field. The role's other resources stay; an empty value removes this one.
void ApplyRoleParameter(const v1::Parameter& parameter, const std::string& value, Tree& spec);

}  // namespace slipway::experiment
