#pragma once

#include <string>

#include "absl/status/status.h"
#include "services/submitter/backend/job.h"
#include "services/submitter/supervisor/protocol.h"

// What the replicas of a confined attempt have in place of the machine's /tmp and /dev/shm. They
// share both, as libraries expect of processes on one host.
namespace slipway::submitter {

struct Scratch {
  // `directory` is that of the backend.
  Scratch(const std::string& directory, const AttemptKey& key);

  absl::Status Make() const;
  bool Exists() const;
  // It may take long.
  absl::Status Remove() const;

  std::string tmp;
  std::string shared_memory;
};

// Has a replica of `job`, which has a confinement, run in its sandbox. It gets the stack hook from
// `hook_directory`, unless that is empty.
absl::Status ConfineReplica(const Job& job, const Role& role, const Scratch& scratch,
                            const std::string& supervisor_program,
                            const std::string& hook_directory, Instructions& instructions);

}  // namespace slipway::submitter
