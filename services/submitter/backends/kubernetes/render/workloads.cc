#include "services/submitter/backends/kubernetes/render/workloads.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "common/yaml/yaml.h"

namespace slipway::submitter::kubernetes {

std::string WhySuspended(const Job& job, const Resource& kind, const std::string& name) {
  const std::string& queue = job.plan.spec().kubernetes().queue_name();
  if (queue.empty()) return absl::StrCat(kind.kind, " ", name, " is suspended");
  return absl::StrCat("waiting for Kueue to admit ", kind.kind, " ", name, " from queue ", queue);
}

std::string ManifestsToYaml(const std::vector<Manifest>& manifests) {
  return absl::StrJoin(manifests, "---\n", [](std::string* out, const Manifest& manifest) {
    out->append(ToYaml(ParseJson(manifest.json)));
  });
}

}  // namespace slipway::submitter::kubernetes
