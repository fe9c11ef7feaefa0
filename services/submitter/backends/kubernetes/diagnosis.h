#pragma once

#include <optional>
#include <string>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/client/json.h"

// What pods and events say about a replica, as pure functions.
namespace slipway::submitter::kubernetes {

// What is known of how a pod was taken away.
struct Removal {
  // Someone deleted it, who may have been Slipway.
  bool is_deletion = false;
  // It may have happened at any time since the pod started.
  bool is_undated = false;
};

struct PodDiagnosis {
  // All but its role and index. One that is being taken away has failed with REASON_PREEMPTED,
  // although its command may still run.
  v1::Replica replica;
  // With that reason.
  Removal removal;
  // The container of the replica's command.
  std::string container;
  bool scheduled = false;
  // Whether that container has run, and so has a log.
  bool started = false;
  // Whether it has ended, or never will run.
  bool ended = false;
  // Whether all its containers have ended, and the kubelet has yet to give it its last phase.
  bool winding_down = false;
  bool deleting = false;
  // When its node was found to have stopped reporting. All else here may then be out of date.
  std::optional<absl::Time> node_lost;
  // Why it never can start.
  std::optional<Failure> hopeless;
};

PodDiagnosis DiagnosePod(const Json& pod);

// For a replica whose pod went because its attempt was over.
void MarkStopped(v1::Replica& replica);

// Why a pod is not made, or its containers are not.
struct Obstacle {
  std::string message;
  // No wait will remove it.
  bool hopeless = false;
  // Only if it lasts: a webhook may deny what its cache has not caught up with, as Kueue's does.
  bool must_last = false;
  // The pods may run, but cannot find each other.
  bool of_service = false;
};

// Takes the API server's words about `what`, such as "a pod".
Obstacle DiagnoseRefusal(absl::string_view what, absl::string_view message);

// Nothing for a warning that tells no more than the pod's own status.
std::optional<Obstacle> DiagnoseEvent(const Json& event);

}  // namespace slipway::submitter::kubernetes
