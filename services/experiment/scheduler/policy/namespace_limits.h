#pragma once

#include <map>
#include <optional>
#include <string>

namespace slipway::experiment {

// Unset for no limit; zero is a limit.
struct Limits {
  // Experiments that have a slot. One keeps it from its first admission until it ends.
  std::optional<int> running;
  // Experiments that await a slot; with no limit on slots, all that are Pending.
  std::optional<int> queued;

  bool any() const { return running || queued; }
};

struct NamespaceLimits {
  Limits defaults;
  std::map<std::string, Limits> overrides;

  const Limits& Of(const std::string& name_space) const {
    const auto found = overrides.find(name_space);
    return found == overrides.end() ? defaults : found->second;
  }
};

}  // namespace slipway::experiment
