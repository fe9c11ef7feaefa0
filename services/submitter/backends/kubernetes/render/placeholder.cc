#include "services/submitter/backends/kubernetes/render/placeholder.h"

#include <nlohmann/json.hpp>

#include "services/submitter/backends/kubernetes/render/pod_options.h"
#include "services/submitter/backends/kubernetes/render/pod_patch.h"

namespace slipway::submitter::kubernetes {

Json PlaceholderPod(const internal::v1::WantedReplicas& wanted, const PodSettings& settings) {
  Json pod = {{"apiVersion", "v1"}, {"kind", "Pod"}};
  pod["metadata"]["labels"][kPlaceholderLabel] = settings.submitter_id;
  Json& spec = pod["spec"];
  spec["schedulerName"] = "slipway-placeholder";
  // What Pod Security's level `restricted` asks for.
  spec["securityContext"] = {{"runAsNonRoot", true},
                             {"seccompProfile", {{"type", "RuntimeDefault"}}}};
  Json container = {{"name", kMainContainer}, {"image", settings.git_image}};
  container["securityContext"]["allowPrivilegeEscalation"] = false;
  container["securityContext"]["capabilities"]["drop"] = Json::array({"ALL"});
  container["resources"] =
      ResourceRequirements(Resources::Parse(wanted.resources()).value_or(Resources()),
                           settings.backend.memory_limit_factor);
  spec["containers"].push_back(std::move(container));
  ApplyOptions(wanted.placement(), pod);
  Json patch = Json::object();
  for (const char* field : {"nodeSelector", "tolerations", "affinity"}) {
    const Json& value = Field(*settings.patch, {"spec", field});
    if (!value.is_null()) patch["spec"][field] = value;
  }
  ApplyPodPatch(patch, pod);
  return pod;
}

Json UnschedulableStatus() {
  Json patch;
  patch["status"]["conditions"].push_back(
      {{"type", "PodScheduled"},
       {"status", "False"},
       {"reason", "Unschedulable"},
       {"message", "it stands for a replica that waits in Slipway's queue, and never runs"}});
  return patch;
}

}  // namespace slipway::submitter::kubernetes
