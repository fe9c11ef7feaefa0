#include "services/experiment/scheduler/options.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "common/yaml/parse.h"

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

absl::StatusOr<Limits> OverrideLimits(const std::string& setting, const yaml::Node& node,
                                      Limits limits) {
  if (!node.is_map()) return BadLimit(setting, "write {maxRunning: N, maxQueued: N}");
  for (const yaml::Node& entry : node.children) {
    const std::string& key = entry.key;
    const std::string path = absl::StrCat(setting, ".", key);
    if (key != "maxRunning" && key != "maxQueued") {
      return BadLimit(path, "the keys are maxRunning and maxQueued");
    }
    std::optional<int>& limit = key == "maxRunning" ? limits.running : limits.queued;
    ASSIGN_OR_RETURN(limit, ParseLimit(path, entry.text));
  }
  return limits;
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
  const absl::StatusOr<yaml::Node> loaded = yaml::Load(namespace_limits);
  if (!loaded.ok()) return BadLimit(flag, loaded.status().message());
  const yaml::Node& root = *loaded;
  if (!root.is_map() && !root.is_null()) {
    return BadLimit(flag, "write a YAML mapping, such as {vision: {maxRunning: 4}}");
  }
  for (const yaml::Node& entry : root.children) {
    const std::string& name = entry.key;
    const std::string setting = absl::StrCat(flag, ": ", name);
    if (!CouldBeNamespace(name)) {
      return BadLimit(setting, "a namespace has only lower-case letters, digits and dashes");
    }
    ASSIGN_OR_RETURN(limits.overrides[name], OverrideLimits(setting, entry, limits.defaults));
  }
  return limits;
}

}  // namespace slipway::experiment
