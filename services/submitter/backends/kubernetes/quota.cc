#include "services/submitter/backends/kubernetes/quota.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "services/submitter/backends/kubernetes/pod_resources.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

// False also for a scope that is not known here. The gang timeout is left to deal with that one.
bool Covers(const Json& quota, const std::string& priority_class) {
  const auto is_usual = [](const Json& scope) {
    return scope == "NotTerminating" || scope == "NotBestEffort";
  };
  const auto matches = [&](const Json& test) {
    if (Text(test, {"scopeName"}) != "PriorityClass") return is_usual(Field(test, {"scopeName"}));
    const Json& values = Field(test, {"values"});
    const bool is_listed = std::find(values.begin(), values.end(), priority_class) != values.end();
    const std::string& how = Text(test, {"operator"});
    return how == "In"      ? is_listed
           : how == "NotIn" ? !is_listed
                            : (how == "Exists") != priority_class.empty();
  };
  const Json& scopes = Field(quota, {"spec", "scopes"});
  const Json& tests = Field(quota, {"spec", "scopeSelector", "matchExpressions"});
  return std::all_of(scopes.begin(), scopes.end(), is_usual) &&
         std::all_of(tests.begin(), tests.end(), matches);
}

}  // namespace

void QuotaDemand::Add(const Json& pod, int count) {
  const Json& spec = Field(pod, {"spec"});
  auto& total = millis_[Text(spec, {"priorityClassName"})];
  for (const char* name : {"pods", "count/pods"}) total[name] += 1000.0 * count;
  for (const auto& [name, millis] : MillisOfPod(spec, "requests")) {
    total[name] += millis * count;
    total["requests." + name] += millis * count;
  }
  for (const auto& [name, millis] : MillisOfPod(spec, "limits")) {
    // A quota does not count the limits of extended resources.
    if (name.find('/') == std::string::npos) total["limits." + name] += millis * count;
  }
}

std::string QuotaDemand::Shortfall(const Json& quota) const {
  for (const auto& entry : Field(quota, {"status", "hard"}).items()) {
    const std::string& name = entry.key();
    double needed = 0;
    for (const auto& [priority_class, amounts] : millis_) {
      if (amounts.contains(name) && Covers(quota, priority_class)) needed += amounts.at(name);
    }
    const double hard = MillisOf(entry.value());
    if (needed == 0 || needed <= hard - MillisOf(Field(quota, {"status", "used", name.c_str()})))
      continue;
    return absl::StrCat("exceeded quota: ", Text(quota, {"metadata", "name"}), " allows ", name,
                        "=", Text(entry.value(), {}), ", and the whole group needs ",
                        FormatMillis(name, needed),
                        needed > hard ? ", so it cannot start unless the quota is raised"
                                      : " of it, so it waits for other pods to end");
  }
  return "";
}

}  // namespace slipway::submitter::kubernetes
