#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace slipway::submitter {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  int64_t resident_bytes = 0;
  // Tells it from a later process with the same id.
  uint64_t start_ticks = 0;
  // It has exited, and its parent has not collected it yet.
  bool is_zombie = false;
  // As a shell starts a command with `&`.
  bool ignores_interrupts = false;
  bool catches_abort = false;
  // By a signal.
  bool is_stopped = false;
  // Its own, and that of the children that it has collected.
  absl::Duration cpu_time;
  absl::Duration children_cpu_time;
};

// Nothing if there is no such process.
std::optional<Process> ReadProcess(pid_t pid);

bool IsAlive(const Process& process);

// Oldest first, and without zombies.
std::vector<Process> ChildrenOf(pid_t parent);

std::vector<std::string> CommandLineOf(pid_t pid);

// All processes of this machine.
std::vector<Process> ListProcesses();

std::vector<Process> DescendantsOf(pid_t ancestor, const std::vector<Process>& all);

// Each after its parent. It reads no other process, but may miss one that is being orphaned.
std::vector<Process> TreeBelow(pid_t ancestor);

// By process group, which also reaches a child that is being forked. The caller must lead a group
// that holds no strangers.
void KillDescendants();

// What they hold that the kernel could not reclaim. Pages that they share count once.
int64_t HeldBytes(const std::vector<Process>& processes);
// That, if it is more than `limit`.
std::optional<int64_t> HeldBeyond(const std::vector<Process>& processes, int64_t limit);
// The most that any one of them has had resident.
int64_t LargestPeakBytes(const std::vector<Process>& processes);

// Of all that have run below `ancestor`, of which `living` are left.
absl::Duration CpuTimeBelow(pid_t ancestor, const std::vector<Process>& living);

// As a shell gives it, for a status of wait().
int ExitCodeOf(int status);

// For Fields: the environment that a process was started with. Empty once it has exited.
std::string EnvironmentOf(pid_t pid);

}  // namespace slipway::submitter
