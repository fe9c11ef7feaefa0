#pragma once

#include <string>
#include <vector>

#include "common/frameworks/framework.h"

// The launcher is the shell script that runs as a container's process 1, with the replica's command
// as its arguments. It does what Kubernetes does not:
//
//  - It adds to the index, as for RANK; the index itself is all that a pod can be given.
//  - It spells out the lists of peers. In every pod's spec, they would make the cost of a job to
//    the cluster grow with the square of its size.
//  - It waits until the names of all peers resolve.
//  - It passes SIGTERM on to the command and its children, and outlives them. The end of process 1
//    would kill them in the middle of a checkpoint.
//  - It notes when the command failed, more finely than to the second.
namespace slipway::submitter::kubernetes {

// Holds the value of kPeerEndedAnnotation.
inline constexpr char kLauncherDirectory[] = "/var/run/slipway";
inline constexpr char kPeerEndedFile[] = "peer-ended";
// Followed by seconds since the epoch, in a container's termination message.
inline constexpr char kEndTimePrefix[] = "slipway: ended at ";

// The hosts `prefix`0`suffix` to `prefix`(count - 1)`suffix`.
struct HostRange {
  std::string prefix;
  int count = 0;
  std::string suffix;
  // Where they are peers: the variable that lists them, each with this port.
  std::string variable;
  int port = 0;
};

// `exports` win over the container's variables, of which SLIPWAY_INDEX must be one.
std::string LauncherScript(const std::vector<Variable>& exports,
                           const std::vector<HostRange>& peers);

}  // namespace slipway::submitter::kubernetes
