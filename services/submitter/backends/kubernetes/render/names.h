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

// Names the container that runs the replica's command, to kubectl and to Slipway.
inline constexpr char kContainerAnnotation[] = "kubectl.kubernetes.io/default-container";
// Tells a pod's launcher of its peers: kPeerEnded to wait no longer, as one has ended and so left
// DNS, or in a wide group kPeersStarted.
inline constexpr char kPeerEndedAnnotation[] = "slipway.io/peer-ended";
inline constexpr char kPeerEnded[] = "true";
inline constexpr char kPeersStarted[] = "none, and all have started";

// Holds the stack hook, which the pod mounts from there.
inline constexpr char kStackHookAnnotation[] = "slipway.io/stack-hook";

// A scheduling gate that Slipway lifts only for a replica's own pod.
inline constexpr char kStartGate[] = "slipway.io/start";
// A pod with no launcher cannot add to its index. So it waits at that gate, and meanwhile Slipway
// raises this annotation from its role's first rank to its own.
inline constexpr char kRankAnnotation[] = "slipway.io/rank";

// "x-0123456789ab-2". The names of all of an attempt's objects begin with it.
std::string AttemptName(const AttemptKey& key);

// So many thousandths of a resource, as a quantity. A double, since a wide job's sum can be huge.
std::string FormatMillis(absl::string_view resource, double millis);

// A role as it appears in names and labels. The validator keeps it short enough for a host name.
std::string RoleInName(absl::string_view role);

}  // namespace slipway::submitter::kubernetes
