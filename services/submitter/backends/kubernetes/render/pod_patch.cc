#include "services/submitter/backends/kubernetes/render/pod_patch.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"

namespace slipway::submitter::kubernetes {
namespace {

const std::string& MergeKey(const Json& item) {
  return Text(item, {item.contains("mountPath") ? "mountPath" : "name"});
}

void MergeItem(const Json& item, Json& list) {
  const std::string& key = MergeKey(item);
  const auto same = std::find_if(list.begin(), list.end(), [&key](const Json& other) {
    return !key.empty() && MergeKey(other) == key;
  });
  if (same == list.end()) {
    list.push_back(item);
  } else {
    ApplyPodPatch(item, *same);
  }
}

template <typename... Parts>
absl::Status BadPatch(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("--pod-patch: ", parts...));
}

// Slipway writes into these after the patch, so they must keep their shape.
absl::Status CheckShape(const Json& patch) {
  for (const char* key : {"labels", "annotations"}) {
    const Json& metadata = Field(patch, {"metadata"});
    if (metadata.contains(key) && !metadata[key].is_object()) {
      return BadPatch("metadata.", key, " must be a mapping");
    }
  }
  if (!Field(patch, {"spec"}).contains("containers")) return absl::OkStatus();
  const Json& containers = Field(patch, {"spec", "containers"});
  const auto named = [](const Json& container) { return !Text(container, {"name"}).empty(); };
  if (!containers.is_array() || !std::all_of(containers.begin(), containers.end(), named)) {
    return BadPatch("spec.containers must be a list of containers with names; the replica's is \"",
                    kMainContainer, "\"");
  }
  for (const Json& container : containers) {
    const Json& ports = Field(container, {"ports"});
    if (!ports.is_null() && !ports.is_array())
      return BadPatch("a container's ports must be a list");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Json> ParsePodPatch(const std::string& yaml) {
  absl::StatusOr<Json> patch = ParseYaml(yaml);
  if (!patch.ok()) return BadPatch(patch.status().message());
  if (patch->is_null()) return Json::object();
  if (!patch->is_object()) return BadPatch("it must be YAML such as `spec: {hostIPC: true}`");
  for (const auto& entry : patch->items()) {
    if (entry.key() != "metadata" && entry.key() != "spec") {
      return BadPatch("\"", entry.key(), "\" must be under `spec` or `metadata`, as in a pod");
    }
    if (!entry.value().is_object()) return BadPatch(entry.key(), " must be a mapping");
  }
  if (absl::Status shape = CheckShape(*patch); !shape.ok()) return shape;
  return patch;
}

void ApplyPodPatch(const Json& patch, Json& pod) {
  if (patch.is_array() && pod.is_array()) {
    for (const Json& item : patch) MergeItem(item, pod);
    return;
  }
  if (!patch.is_object()) {
    pod = patch;
    return;
  }
  if (!pod.is_object()) pod = Json::object();
  for (const auto& entry : patch.items()) {
    if (entry.value().is_null()) {
      pod.erase(entry.key());
    } else {
      ApplyPodPatch(entry.value(), pod[entry.key()]);
    }
  }
}

}  // namespace slipway::submitter::kubernetes
