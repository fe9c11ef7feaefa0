#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "services/submitter/base/attempt_key.h"

namespace slipway::submitter::kubernetes {

inline constexpr char kInstallationLabel[] = "slipway.io/installation";
// Tells apart two targets of one installation that share a namespace.
inline constexpr char kSubmitterLabel[] = "slipway.io/submitter";
inline constexpr char kExperimentLabel[] = "slipway.io/experiment";
inline constexpr char kAttemptLabel[] = "slipway.io/attempt";
inline constexpr char kRoleLabel[] = "slipway.io/role";
inline constexpr char kIndexLabel[] = "slipway.io/index";
inline constexpr char kQueueLabel[] = "kueue.x-k8s.io/queue-name";

// Names the container that runs the replica's command, to kubectl and to Slipway.
inline constexpr char kContainerAnnotation[] = "kubectl.kubernetes.io/default-container";
// Tells a pod's launcher to wait for peers no longer: one has ended, and so left DNS.
inline constexpr char kPeerEndedAnnotation[] = "slipway.io/peer-ended";

// "x-0123456789ab-2". The names of all of an attempt's objects begin with it.
std::string AttemptName(const AttemptKey& key);

// A role as it appears in names and labels. The validator keeps it short enough for a host name.
std::string RoleInName(absl::string_view role);

}  // namespace slipway::submitter::kubernetes
