#pragma once

#include <compare>
#include <string>

namespace slipway::submitter {

struct AttemptKey {
  std::string experiment_id;
  int attempt = 0;

  auto operator<=>(const AttemptKey&) const = default;
};

}  // namespace slipway::submitter
