#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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

// Whether they hold more than `limit` bytes that the kernel could not reclaim. Pages that they
// share count once.
bool HoldMoreThan(const std::vector<Process>& processes, int64_t limit);

// For Fields: the environment that a process was started with. Empty once it has exited.
std::string EnvironmentOf(pid_t pid);

}  // namespace slipway::submitter
