#include "services/experiment/scheduler/options.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/yaml/yaml.h"

namespace slipway::experiment {
namespace {

absl::Status BadLimit(const std::string& setting, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(setting, ": ", problem));
}

absl::StatusOr<std::optional<int>> ParseLimit(const std::string& setting, const std::string& text) {
  if (absl::StripAsciiWhitespace(text) == "unlimited") return std::nullopt;
  if (int limit = 0; absl::SimpleAtoi(text, &limit) && limit >= 0) return limit;
  return BadLimit(setting, absl::StrCat("\"", text, "\" is not a number from 0 up, or unlimited"));
}

absl::StatusOr<Limits> OverrideLimits(const std::string& setting, const YAML::Node& node,
                                      Limits limits) {
  if (!node.IsMap()) return BadLimit(setting, "write {maxRunning: N, maxQueued: N}");
  for (const auto& entry : node) {
    const std::string key = entry.first.Scalar();
    const std::string path = absl::StrCat(setting, ".", key);
    if (key != "maxRunning" && key != "maxQueued") {
      return BadLimit(path, "the keys are maxRunning and maxQueued");
    }
    std::optional<int>& limit = key == "maxRunning" ? limits.running : limits.queued;
    ASSIGN_OR_RETURN(limit, ParseLimit(path, entry.second.Scalar()));
  }
  return limits;
}

bool CouldBeNamespace(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](char character) {
    return absl::ascii_islower(character) || absl::ascii_isdigit(character) || character == '-';
  });
}

}  // namespace

void LimitOptions::AddTo(Flags& flags) {
  flags.Add("max-running", max_running,
            "How many experiments each namespace may run at a time; the rest wait in order");
  flags.Add("max-queued", max_queued,
            "How many experiments may wait in each namespace; more are refused");
  flags.Add("namespace-limits", namespace_limits,
            "Other limits for some namespaces, as YAML: {NAME: {maxRunning: N, maxQueued: N}}");
}

absl::StatusOr<NamespaceLimits> LimitOptions::Parse() const {
  const std::string flag = "--namespace-limits";
  NamespaceLimits limits;
  ASSIGN_OR_RETURN(limits.defaults.running, ParseLimit("--max-running", max_running));
  ASSIGN_OR_RETURN(limits.defaults.queued, ParseLimit("--max-queued", max_queued));
  const absl::StatusOr<YAML::Node> loaded = LoadYaml(namespace_limits);
  if (!loaded.ok()) return BadLimit(flag, loaded.status().message());
  const YAML::Node& root = *loaded;
  if (!root.IsMap() && !root.IsNull()) {
    return BadLimit(flag, "write a YAML mapping, such as {vision: {maxRunning: 4}}");
  }
  for (const auto& entry : root) {
    const std::string name = entry.first.Scalar();
    const std::string setting = absl::StrCat(flag, ": ", name);
    if (!CouldBeNamespace(name)) {
      return BadLimit(setting, "a namespace has only lower-case letters, digits and dashes");
    }
    ASSIGN_OR_RETURN(limits.overrides[name],
                     OverrideLimits(setting, entry.second, limits.defaults));
  }
  return limits;
}

}  // namespace slipway::experiment
