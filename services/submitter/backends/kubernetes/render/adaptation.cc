#include "services/submitter/backends/kubernetes/render/adaptation.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace slipway::submitter::kubernetes {
namespace {

// Of the usual first user of an image. Its own cannot be known without its registry.
constexpr int kUser = 1000;

// For a replica that requests none of a resource.
struct Fallback {
  const char* resource;
  const char* request;
  const char* limit;
};
constexpr Fallback kFallbacks[] = {
    {"cpu", "100m", "1"}, {"memory", "128Mi", "2Gi"}, {"ephemeral-storage", "128Mi", "10Gi"}};

void SetIfMissing(Json& object, const char* key, Json value) {
  if (!object.contains(key)) object[key] = std::move(value);
}

void StateResources(const std::set<std::string>& stated, Json& resources) {
  for (const auto& [name, request, limit] : kFallbacks) {
    const Json own = Field(resources, {"requests", name});
    const bool needs_limit = stated.contains(absl::StrCat("limits.", name));
    if (needs_limit) SetIfMissing(resources["limits"], name, own.is_null() ? Json(limit) : own);
    if (needs_limit || stated.contains(absl::StrCat("requests.", name))) {
      SetIfMissing(resources["requests"], name, request);
    }
  }
}

}  // namespace

bool Adaptation::Learn(absl::string_view refusal) {
  const Adaptation before = *this;
  restricted |= absl::StrContains(refusal, "violates PodSecurity \"restricted");
  // A quota says "must specify limits.cpu for: main; memory for: main".
  const bool is_quota = absl::StrContains(refusal, "must specify ");
  for (const Fallback& fallback : kFallbacks) {
    const absl::string_view name = fallback.resource;
    const auto says = [&](absl::string_view start, absl::string_view end) {
      return absl::StrContains(refusal, absl::StrCat(start, name, end));
    };
    // The others are a LimitRange's default limit that is below the request, and its ratio.
    if ((is_quota && says("limits.", " for: ")) ||
        says("must be less than or equal to ", " limit") ||
        says("", " max limit to request ratio")) {
      stated.insert(absl::StrCat("limits.", name));
    }
    if (is_quota && (says("requests.", " for: ") || says(" ", " for: "))) {
      stated.insert(absl::StrCat("requests.", name));
    }
  }
  return *this != before;
}

void Adaptation::Apply(Json& pod) const {
  Json& spec = pod["spec"];
  if (restricted) {
    SetIfMissing(spec["securityContext"], "runAsNonRoot", true);
    SetIfMissing(spec["securityContext"], "runAsUser", kUser);
    SetIfMissing(spec["securityContext"], "seccompProfile", {{"type", "RuntimeDefault"}});
  }
  for (const char* list : {"initContainers", "containers"}) {
    if (!spec.contains(list)) continue;
    for (Json& container : spec[list]) {
      if (!stated.empty()) StateResources(stated, container["resources"]);
      if (!restricted) continue;
      SetIfMissing(container["securityContext"], "allowPrivilegeEscalation", false);
      SetIfMissing(container["securityContext"]["capabilities"], "drop", Json::array({"ALL"}));
    }
  }
}

std::vector<std::string> Adaptation::Describe() const {
  std::vector<std::string> remarks;
  if (restricted) {
    remarks.push_back(absl::StrCat(
        "enforces Pod Security's `restricted`, so the job runs with no capabilities, as user ",
        kUser, " unless the admin has set another"));
  }
  for (const Fallback& fallback : kFallbacks) {
    if (!stated.contains(absl::StrCat("limits.", fallback.resource))) continue;
    remarks.push_back(absl::StrCat("demands a limit on ", fallback.resource,
                                   ", so a replica may use no more than it requests, or ",
                                   fallback.limit, " if it requests none"));
  }
  return remarks;
}

}  // namespace slipway::submitter::kubernetes
