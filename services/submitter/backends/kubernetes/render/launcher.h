#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "common/spec/frameworks/group.h"

// The launcher is the shell script that runs as a container's process 1, with the replica's command
// as its arguments. It does what Kubernetes does not:
//
//  - It adds to the index, as for RANK; the index itself is all that a pod can be given.
//  - It spells out the lists of peers. In every pod's spec, they would make the cost of a job to
//    the cluster grow with the square of its size.
//  - It waits until the names of all peers resolve. In a wide group, where that would be a look-up
//    for each pair, it waits for Slipway's word that all have started, and looks up one of each
//    role.
//  - It gives rank 0 its full name, the only one by which torchrun's c10d rendezvous knows itself.
//  - It ends unfinished lines, such as progress bars, which a runtime would keep to itself.
//  - It passes SIGTERM on to the user's program, and outlives all processes. The end of process 1
//    would kill them in the middle of a checkpoint.
//  - It notes when the command ended, more finely than to the second, and writes the notes of
//    command/notes.h, and what the container has used.
//  - It puts the stack hook of backend/probe.h in front of the image's own PYTHONPATH.
namespace slipway::submitter::kubernetes {

// Holds the stack hook, and the value of kPeerEndedAnnotation.
inline constexpr char kLauncherDirectory[] = "/var/run/slipway";
inline constexpr char kPeerEndedFile[] = "peer-ended";
// Becomes the container's termination message.
inline constexpr char kTerminationLog[] = "/dev/termination-log";
// Followed by seconds since the epoch, in a container's termination message.
inline constexpr char kEndTimePrefix[] = "slipway: ended at ";

// Followed by words as in ProbeKind::kTotals, in that message.
inline constexpr char kUsePrefix[] = "slipway: used ";
// A line of that message, if the kernel has killed a process for lack of memory.
inline constexpr char kOutOfMemoryLine[] = "slipway: out of memory";
// Stands before a line feed that only the launcher wrote. Three invisible separators, U+2063.
inline constexpr absl::string_view kFlushMark = "\u2063\u2063\u2063";
// The launcher's $0.
inline constexpr char kLauncherName[] = "slipway";
// A group of more replicas is wide.
inline constexpr int kMaxNarrowGroup = 32;

// The hosts `prefix`0`suffix` to `prefix`(count - 1)`suffix`.
struct HostRange {
  std::string prefix;
  int count = 0;
  std::string suffix;
  // Where they are peers: the variable that lists them, each with this port.
  std::string variable;
  int port = 0;
};

struct LauncherPlan {
  // They win over the container's variables, of which SLIPWAY_INDEX must be one.
  std::vector<Variable> exports;
  std::vector<HostRange> peers;
  absl::Duration stop_grace;
  // The command is /bin/sh, in whose place bash is to run if the image has it.
  bool runs_shell = false;
  // If the role's first replica is the job's meeting point, at this port.
  std::optional<MeetingPoint> meeting;
  int port = 0;
  // How often it ends unfinished lines. Zero for never.
  int flush_seconds = 0;
  bool qualifies_master = false;
};

std::string LauncherScript(const LauncherPlan& plan);

// A script that gives its arguments the variables that `launcher` gives the replica's command.
std::string ExecScriptFrom(const std::string& launcher);

// Python code that gives its arguments the stack hook, for a Python with no launcher.
std::string HookingCode();

// Parts of the launcher. Each defines shell functions.
std::string StopFunctions(absl::Duration stop_grace);
std::string MeetingFunctions(const MeetingPoint& meeting, int port);

}  // namespace slipway::submitter::kubernetes
