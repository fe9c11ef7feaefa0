#pragma once

#include <optional>
#include <string>
#include <vector>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/client/json.h"
#include "services/submitter/backends/kubernetes/client/resource.h"
#include "services/submitter/backends/kubernetes/render/pod_template.h"
#include "services/submitter/logs/log_store.h"

namespace slipway::submitter::kubernetes {

// An object to create.
struct Manifest {
  const Resource* resource = nullptr;
  std::string name;
  // As text, which takes a tenth of the memory of a tree.
  std::string json;
  // Whether to replace it when someone edits it.
  bool undo_edits = false;
};

// What a controller says of its object. Pods know better, so an end that is claimed here counts
// only once the pods have been read afresh and do not show it.
struct WorkloadStatus {
  // Why it has made no pods.
  std::string waiting;
  std::vector<ReplicaId> succeeded;
  std::vector<ReplicaId> failed;
  // Of the whole, with no replica named.
  std::optional<Failure> failure;
  // Kueue has not admitted it, or someone holds it.
  bool suspended = false;
};

// The objects that make an attempt's pods: all that differs between the cluster backends. Every
// method is a pure function.
class Workloads {
 public:
  virtual ~Workloads() = default;

  // The kinds that own pods.
  virtual std::vector<const Resource*> kinds() const = 0;

  // In order of creation. The last is of one of `kinds`.
  virtual std::vector<Manifest> Render(const Job& job, const PodSettings& settings) const = 0;

  virtual void Check(const Job& job, const PodSettings& settings, Findings& findings) const = 0;

  virtual WorkloadStatus Read(const Job& job, const Resource& kind, const Json& object) const = 0;

  // A pod's index within its role, in decimal.
  virtual std::string IndexOf(const Json& pod) const = 0;
};

// An object that owns pods, with no `spec`. If the job has a queue, the caller must suspend it.
Json OwnerObject(const Job& job, const PodSettings& settings, const Resource& kind,
                 const std::string& name);

// `manifests`, after what their pods need: their Secrets, and their PodGroup.
std::vector<Manifest> WithCompanions(const Job& job, const PodSettings& settings,
                                     std::vector<Manifest> manifests);

// Notes that `object` is suspended, and what it waits for.
void NoteSuspension(const Json& object, const Resource& kind, WorkloadStatus& status);

}  // namespace slipway::submitter::kubernetes
