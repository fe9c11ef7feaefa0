#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backend/job.h"
#include "services/submitter/backends/kubernetes/client/json.h"
#include "services/submitter/backends/kubernetes/render/adaptation.h"
#include "services/submitter/backends/kubernetes/render/launcher.h"
#include "services/submitter/backends/kubernetes/render/pod_group.h"

namespace slipway::submitter::kubernetes {

// What a target puts into every pod.
struct PodSettings {
  BackendSettings backend;
  // From ParsePodPatch, or null.
  std::shared_ptr<const Json> patch;
  // The value of kSubmitterLabel. Empty for none.
  std::string submitter_id;
  // Brings a job's code into each of its pods.
  std::string git_image = "alpine/git";
  GangScheduler gang_scheduler;
  // This one is learnt for each attempt.
  Adaptation adaptation;
};

// The `resources` of a replica's container.
Json ResourceRequirements(const Resources& resources, double memory_limit_factor);

// What the controller that makes the pods decides about them.
struct PodConventions {
  std::string container;
  // The downward API's path to a pod's index.
  std::string index_field;
  std::function<HostRange(const Role&)> hosts;
  // Variables that the controller sets too, and sometimes to another value than Slipway would.
  std::set<std::string> contested_variables;
};

// `text` as a command or variable must hold it: Kubernetes expands $(NAME), and reads $$ as $.
std::string Literal(absl::string_view text);

// See kStartGate.
void AddStartGate(Json& pod_spec);
bool HasStartGate(const Json& pod_spec);

// The `metadata` of one of the attempt's objects.
Json ObjectMetadata(const Job& job, const PodSettings& settings, const std::string& name);

// For each role, in order. The first container of each runs the command.
std::vector<Json> PodTemplates(const Job& job, const PodSettings& settings,
                               const PodConventions& conventions);

}  // namespace slipway::submitter::kubernetes
