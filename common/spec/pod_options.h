#pragma once

#include <string>
#include <vector>

#include "slipway/v1/spec.pb.h"

namespace slipway {

// Kueue reads these from a job, not from its pods.
inline constexpr char kKueueQueueLabel[] = "kueue.x-k8s.io/queue-name";
inline constexpr char kKueuePriorityLabel[] = "kueue.x-k8s.io/priority-class";

// The experiment's options with a task's over them: maps, volumes and mounts by key, and other
// lists appended. The task's affinity replaces the experiment's.
v1::KubernetesOptions PodOptionsOf(const v1::ExperimentSpec& spec, const v1::TaskSpec& task);

// The names of the sources that it has, such as "emptyDir". A valid one has exactly one.
std::vector<std::string> SourcesOf(const v1::PodVolume& volume);

// The names of all that it could have.
std::vector<std::string> AllVolumeSources();

}  // namespace slipway
