#include "services/submitter/backends/kubernetes/quota.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/spec/quantity.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

using Amounts = std::map<std::string, double>;

double Millis(const Json& quantity) {
  return static_cast<double>(
      ParseQuantityMillis(quantity.is_string() ? Text(quantity, {}) : quantity.dump()).value_or(0));
}

// Its "requests" or "limits". Init containers run one at a time, before the others.
Amounts AmountsOf(const Json& spec, const char* kind) {
  Amounts amounts;
  for (const Json& container : Field(spec, {"containers"})) {
    for (const auto& entry : Field(container, {"resources", kind}).items())
      amounts[entry.key()] += Millis(entry.value());
  }
  for (const Json& container : Field(spec, {"initContainers"})) {
    for (const auto& entry : Field(container, {"resources", kind}).items()) {
      amounts[entry.key()] = std::max(amounts[entry.key()], Millis(entry.value()));
    }
  }
  return amounts;
}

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
  Amounts& total = millis_[Text(spec, {"priorityClassName"})];
  for (const char* name : {"pods", "count/pods"}) total[name] += 1000.0 * count;
  for (const auto& [name, millis] : AmountsOf(spec, "requests")) {
    total[name] += millis * count;
    total["requests." + name] += millis * count;
  }
  for (const auto& [name, millis] : AmountsOf(spec, "limits")) {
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
    const double hard = Millis(entry.value());
    if (needed == 0 || needed <= hard - Millis(Field(quota, {"status", "used", name.c_str()})))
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
