#include "services/submitter/backends/kubernetes/render/workloads.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/spec/pod_options.h"
#include "services/submitter/backends/kubernetes/render/code.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/backends/kubernetes/render/secrets.h"

namespace slipway::submitter::kubernetes {

Json OwnerObject(const Job& job, const PodSettings& settings, const Resource& kind,
                 const std::string& name) {
  Json object = {{"apiVersion", kind.api_version},
                 {"kind", kind.kind},
                 {"metadata", ObjectMetadata(job, settings, name)}};
  const v1::KubernetesOptions& options = job.plan.spec().kubernetes();
  Json& labels = object["metadata"]["labels"];
  if (!options.queue_name().empty()) labels[kKueueQueueLabel] = options.queue_name();
  if (const auto priority = options.labels().find(kKueuePriorityLabel);
      priority != options.labels().end()) {
    labels[kKueuePriorityLabel] = priority->second;
  }
  return object;
}

std::vector<Manifest> WithCompanions(const Job& job, const PodSettings& settings,
                                     std::vector<Manifest> manifests) {
  if (const GangScheduler& gang = settings.gang_scheduler; gang.Groups(job)) {
    const std::string name = AttemptName(job.key());
    const Json group = {{"apiVersion", gang.groups->api_version},
                        {"kind", gang.groups->kind},
                        {"metadata", ObjectMetadata(job, settings, name)},
                        {"spec", gang.GroupSpec(job)}};
    manifests.insert(manifests.begin(), {gang.groups, name, Serialize(group)});
  }
  PrependSecret(job, settings, VariablesSecretName(job),
                {job.plan.secrets().begin(), job.plan.secrets().end()}, manifests);
  return WithCodeSecret(job, settings, std::move(manifests));
}

void NoteSuspension(const Json& object, const Resource& kind, WorkloadStatus& status) {
  const std::string title = absl::StrCat(kind.kind, " ", Text(object, {"metadata", "name"}));
  // Kueue adds the label by itself where a namespace has a default queue.
  const std::string& queue = Text(object, {"metadata", "labels", kKueueQueueLabel});
  status.suspended = true;
  status.waiting = queue.empty()
                       ? title + " is suspended"
                       : absl::StrCat("waiting for Kueue to admit ", title, " from queue ", queue);
}

}  // namespace slipway::submitter::kubernetes
