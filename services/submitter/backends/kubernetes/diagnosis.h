#pragma once

#include <optional>
#include <string>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/client/json.h"

// What pods and events say about a replica, as pure functions.
namespace slipway::submitter::kubernetes {

struct PodDiagnosis {
  // All but its role and index. One that is being taken away has failed with REASON_PREEMPTED,
  // although its command may still run.
  v1::Replica replica;
  // The container of the replica's command.
  std::string container;
  bool scheduled = false;
  // Whether that container has run, and so has a log.
  bool started = false;
  // Whether it has ended, or never will run.
  bool ended = false;
  bool deleting = false;
  // Why it never can start.
  std::optional<Failure> hopeless;
};

PodDiagnosis DiagnosePod(const Json& pod);

// Why a pod is not made, or its containers are not.
struct Obstacle {
  std::string message;
  // No wait will remove it.
  bool hopeless = false;
  // The pods may run, but cannot find each other.
  bool of_service = false;
};

// Nothing for a warning that tells no more than the pod's own status.
std::optional<Obstacle> DiagnoseEvent(const Json& event);

}  // namespace slipway::submitter::kubernetes
