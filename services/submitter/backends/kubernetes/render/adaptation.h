#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {

// What a namespace demands of pods beyond their spec. None of it is given unasked, since each would
// harm some job: one that needs root, or one that uses idle CPUs.
struct Adaptation {
  // Takes the API server's refusal of a pod. False if it asks for nothing new that can be given.
  bool Learn(absl::string_view refusal);

  // Changes a pod template. What it already says stands.
  void Apply(Json& pod) const;

  // For people: how their job will differ.
  std::vector<std::string> Describe() const;

  bool operator==(const Adaptation&) const = default;

  // Pod Security's level `restricted`.
  bool restricted = false;
  // What every container must state, as a quota names it: "limits.cpu", "requests.memory".
  std::set<std::string> stated;
};

}  // namespace slipway::submitter::kubernetes
