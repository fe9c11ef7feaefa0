#pragma once

#include <string>
#include <vector>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/local/allocation.h"
#include "services/submitter/supervisor/inheritance.h"

// What each replica's process is given.
namespace slipway::submitter::local {

struct WiredReplica {
  // Of the job that was wired.
  const Role* role = nullptr;
  int index = 0;
  // The spec's and the framework's.
  Variables variables;
  // Zero for none.
  int64_t memory_limit = 0;
};

// In order of rank. With `hide_other_gpus`, a replica that requests no GPU sees none.
std::vector<WiredReplica> Wire(const Job& job, const Allocation& allocation,
                               const BackendSettings& settings, bool hide_other_gpus);

// NAME=value entries: the replica's variables over those that it inherits.
std::vector<std::string> EnvironmentFor(const WiredReplica& replica,
                                        const v1::LaunchContext& context,
                                        const std::string& working_directory);

// The replica's program and arguments. `shell` is the path of bash, or of another POSIX shell.
std::vector<std::string> CommandLineFor(const Job& job, const Role& role, const std::string& shell,
                                        const std::string& notes_path);

// The processes that a job would get, with made-up ports and GPUs.
Preview PreviewProcesses(const Job& job);

}  // namespace slipway::submitter::local
