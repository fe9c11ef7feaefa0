#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/supervisor/inheritance.h"
#include "services/submitter/supervisor/protocol.h"

// What the process of each supervised replica is given.
namespace slipway::submitter {

struct WiredReplica {
  // Of the job that was wired.
  const Role* role = nullptr;
  int index = 0;
  // The spec's and the framework's.
  Variables variables;
  // Zero for none.
  int64_t memory_limit = 0;
};

// Zero for none.
int64_t MemoryLimitOf(const Role& role, const BackendSettings& settings);

// In order of rank. A default of the framework's gives way to a variable in `inherited`.
std::vector<WiredReplica> WireReplicas(const Job& job, const BackendSettings& settings,
                                       const Variables& inherited,
                                       absl::FunctionRef<Address(int rank)> address_of);

// The replica's program and arguments. `shell` is the path of bash, or of another POSIX shell.
std::vector<std::string> CommandLineFor(const Job& job, const Role& role, const std::string& shell,
                                        const std::string& notes_path);

// What the supervisor of a replica with this port is to watch.
Meeting MeetingAt(const Group& group, const WiredReplica& replica, int port);

}  // namespace slipway::submitter
