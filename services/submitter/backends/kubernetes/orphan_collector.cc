#include "services/submitter/backends/kubernetes/orphan_collector.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "services/submitter/backends/kubernetes/client/listing.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {

void OrphanCollector::Collect(const std::string& installation_id,
                              std::set<std::string> experiment_ids) {
  installation_id_ = installation_id;
  experiment_ids_ = std::move(experiment_ids);
  orphans_.clear();
  unlisted_.clear();
  // Owners go first, or they would make their pods again.
  std::vector<const Resource*> kinds = cluster_.workloads.kinds();
  kinds.insert(kinds.end(), {&kServices, &kPods, &kSecrets});
  if (const Resource* groups = cluster_.settings.gang_scheduler.groups) kinds.push_back(groups);
  for (const Resource* kind : kinds) {
    for (const std::string& space : tracker_.namespaces()) unlisted_.emplace_back(kind, space);
  }
  Continue();
}

void OrphanCollector::Consider(const Resource& kind, const Json& object) {
  const Json& metadata = Field(object, {"metadata"});
  const std::string& submitter = Text(metadata, {"labels", kSubmitterLabel});
  const std::string& experiment = Text(metadata, {"labels", kExperimentLabel});
  const std::string attempt_name = AttemptNameOf(object);
  if (experiment.empty() || experiment_ids_.contains(experiment) || tracker_.Holds(attempt_name) ||
      metadata.contains("deletionTimestamp") ||
      (!submitter.empty() && submitter != cluster_.settings.submitter_id)) {
    return;
  }
  orphans_.push_back(
      {{&kind, Text(metadata, {"namespace"}), Text(metadata, {"name"}), Text(metadata, {"uid"})},
       attempt_name});
}

void OrphanCollector::Continue() {
  step_ = nullptr;
  while (!orphans_.empty()) {
    const Orphan orphan = std::move(orphans_.front());
    orphans_.pop_front();
    if (tracker_.Holds(orphan.attempt_name)) continue;
    step_ = cluster_.client.Call(DeleteRequest(orphan.ref), [this, orphan](const auto& response) {
      const std::string what =
          absl::StrCat(orphan.ref.resource->Path(orphan.ref.space), "/", orphan.ref.name);
      if (response.ok()) {
        log::Info("deleted an orphan", {{"path", what}});
      } else if (response.code != http::kNotFound) {
        log::Warning("cannot delete an orphan", {{"path", what}, {"error", response.message}});
      }
      Continue();
    });
    return;
  }
  if (unlisted_.empty()) return;
  const auto [kind, space] = std::move(unlisted_.front());
  unlisted_.pop_front();
  const std::string selector = absl::StrCat(kInstallationLabel, "=", installation_id_);
  step_ = List(
      cluster_.client, {kind->Path(space), {{"labelSelector", selector}}},
      [this, listed = kind](const Json& object) { Consider(*listed, object); },
      [this](const ApiResponse& /*response*/, const std::string& /*version*/) { Continue(); });
}

}  // namespace slipway::submitter::kubernetes
