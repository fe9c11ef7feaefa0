#pragma once

#include "services/submitter/backend/job.h"
#include "services/submitter/backends/kubernetes/client/json.h"

// The parts of a pod template that say where it runs and what it mounts.
namespace slipway::submitter::kubernetes {

// Gives a pod the `kubernetes` options of its role.
void ApplyOptions(const v1::KubernetesOptions& options, Json& pod);

// These take a pod's `spec`.

// Prefers other nodes to those on which the job has kept failing. It only prefers them, since the
// fault may be the job's, and those nodes the only ones.
void AvoidNodes(const Job& job, Json& spec);

// Mounts a volume in the first container.
void AddVolume(Json& spec, const char* name, const char* mount_path, Json volume);

// Returns the mount, for a container to take.
Json AddStorage(const Volume& volume, Json& spec);

}  // namespace slipway::submitter::kubernetes
