#pragma once

#include <optional>
#include <string>
#include <vector>

#include "services/validator/tree/node.h"
#include "services/validator/tree/report.h"

// Kubeflow's manifests as a dialect. Every field is carried over, refused by its name, or remarked
// on as one that Slipway supersedes. What is carried over keeps its place in the text.
namespace slipway::validator::kubeflow {

// Whether it is a Kubernetes object of any kind.
bool IsManifest(const Node& document);

// Whether it is a TrainingRuntime or ClusterTrainingRuntime, and so a part of a TrainJob.
bool IsRuntime(const Node& document);

// That of a runtime, or of the one that a TrainJob refers to. Otherwise empty.
std::string RuntimeName(const Node& document);

// `documents`, with the items of each List, as `kubectl get` prints one, in its place.
std::vector<Node> FlattenLists(std::vector<Node> documents);

// The spec of a job. Nothing if the refusals leave too little of it to be worth checking.
std::optional<Node> Translate(Node job, const std::vector<Node>& runtimes, Report& report);

}  // namespace slipway::validator::kubeflow
