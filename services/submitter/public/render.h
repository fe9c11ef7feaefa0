#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/spec/violations.h"
#include "slipway/v1/spec.pb.h"

// What a backend makes of a spec, for tools that have no server and no cluster.
namespace slipway::submitter {

struct Rendering {
  // Why the backend cannot run the spec. There are then no objects.
  Violations violations;
  Violations warnings;
  // Each a JSON object.
  std::vector<std::string> objects;
  // Whether they are objects for kubectl, and not descriptions for people.
  bool are_manifests = false;
  // In place of objects: a script, to be shown as it is.
  std::string script;
};

// The values of --backend, with commas.
std::string BackendNames();

// `spec` is valid. `position` makes the made-up id differ for each document of a file.
absl::StatusOr<Rendering> Render(const v1::ExperimentSpec& spec, int position,
                                 const std::string& backend, const std::string& pod_patch);

}  // namespace slipway::submitter
