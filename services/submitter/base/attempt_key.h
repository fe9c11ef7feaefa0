#pragma once

#include <compare>
#include <string>

#include "absl/status/status.h"

namespace slipway::submitter {

struct AttemptKey {
  std::string experiment_id;
  int attempt = 0;

  auto operator<=>(const AttemptKey&) const = default;
};

// Ids become file names, so every one from outside is checked.
absl::Status CheckExperimentId(const std::string& id);
absl::Status CheckKey(const AttemptKey& key);

}  // namespace slipway::submitter
