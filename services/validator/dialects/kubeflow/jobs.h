#pragma once

#include <set>
#include <string>
#include <vector>

#include "services/validator/dialects/kubeflow/part.h"

// Each takes the `spec` of a manifest, and adds to a spec of Slipway's. It returns whether that is
// worth checking further.
namespace slipway::validator::kubeflow {

// Of kubeflow.org/v1.
struct TrainingJobKind {
  absl::string_view kind;
  absl::string_view framework;
  absl::string_view replica_map;
  absl::string_view container;
};

bool TranslateTrainingJob(const TrainingJobKind& kind, Part from, Node& spec);

// Of Kubeflow Trainer v2.
bool TranslateTrainJob(Part from, const std::vector<Node>& runtimes, Node& spec);

// What they share.

// Sets `meta.framework`, and returns the variables that Slipway then gives replicas.
std::set<std::string> SetFramework(absl::string_view framework, Node& spec);
// Kueue suspends the jobs of its queues. No other job may be suspended.
void ReadSuspension(Part& from, const Node& spec);
// Sets the task's `nprocPerNode`, or for a word that leaves it to the replica's GPUs clears it.
void ReadProcessCount(Part& from, absl::string_view key, Node& task);

}  // namespace slipway::validator::kubeflow
