#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace slipway::submitter::kubernetes {

// A kind of namespaced object. There is one instance of each, so pointers compare.
struct Resource {
  const char* api_version;
  const char* kind;
  const char* plural;
  // Whether its controller makes pods for it.
  bool owns_pods = false;
  // What to do if the cluster does not know the kind.
  const char* remedy = "";

  // Of the collection in one namespace, or with an empty one in all.
  std::string Path(absl::string_view space) const {
    return absl::StrCat(absl::string_view(api_version) == "v1" ? "/api/" : "/apis/", api_version,
                        space.empty() ? "" : "/namespaces/", space, "/", plural);
  }
};

inline constexpr Resource kPods = {"v1", "Pod", "pods"};
inline constexpr Resource kSecrets = {"v1", "Secret", "secrets"};
inline constexpr Resource kServices = {"v1", "Service", "services"};
inline constexpr Resource kEvents = {"v1", "Event", "events"};
inline constexpr Resource kJobs = {"batch/v1", "Job", "jobs", /*owns_pods=*/true};
inline constexpr Resource kResourceQuotas = {"v1", "ResourceQuota", "resourcequotas"};

}  // namespace slipway::submitter::kubernetes
