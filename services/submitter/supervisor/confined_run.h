#pragma once

#include <string>

#include "absl/status/status.h"
#include "services/submitter/backend/sandbox.h"
#include "services/submitter/base/attempt_key.h"
#include "services/submitter/supervisor/protocol.h"

// What the replicas of a confined attempt have in place of the machine's /tmp and /dev/shm. They
// share both, as libraries expect of processes on one host.
namespace slipway::submitter {

struct Scratch {
  // For all replicas of an attempt. `directory` is that of the backend.
  static Scratch Of(const std::string& directory, const AttemptKey& key);

  absl::Status Make() const;
  bool Exists() const;
  // It may take long.
  absl::Status Remove() const;

  std::string tmp;
  std::string shared_memory;
};

// Has a replica run in its sandbox. It gets the stack hook from
// `hook_directory`, unless that is empty.
absl::Status ConfineReplica(const Confinement& confinement, const AttemptKey& key, bool has_devices,
                            const Scratch& scratch, const std::string& supervisor_program,
                            const std::string& hook_directory, Instructions& instructions);

}  // namespace slipway::submitter
