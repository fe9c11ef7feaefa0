#include "services/submitter/backends/kubernetes/pod_resources.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/spec/quantity.h"

namespace slipway::submitter::kubernetes {

double MillisOf(const Json& quantity) {
  return static_cast<double>(
      ParseQuantityMillis(quantity.is_string() ? Text(quantity, {}) : quantity.dump()).value_or(0));
}

// Init containers run one at a time, each beside the sidecars that come before it.
std::map<std::string, double> MillisOfPod(const Json& spec, const char* kind) {
  std::map<std::string, double> running;
  std::map<std::string, double> peak;
  for (const Json& container : Field(spec, {"initContainers"})) {
    for (const auto& entry : Field(container, {"resources", kind}).items()) {
      const double now = running[entry.key()] + MillisOf(entry.value());
      peak[entry.key()] = std::max(peak[entry.key()], now);
      if (Text(container, {"restartPolicy"}) == "Always") running[entry.key()] = now;
    }
  }
  for (const Json& container : Field(spec, {"containers"})) {
    for (const auto& entry : Field(container, {"resources", kind}).items()) {
      running[entry.key()] += MillisOf(entry.value());
    }
  }
  for (const auto& [name, millis] : running) peak[name] = std::max(peak[name], millis);
  for (const auto& entry : Field(spec, {"overhead"}).items()) {
    peak[entry.key()] += MillisOf(entry.value());
  }
  return peak;
}

}  // namespace slipway::submitter::kubernetes
