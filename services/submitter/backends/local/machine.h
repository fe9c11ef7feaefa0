#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/submitter/backends/local/options.h"
#include "services/submitter/backends/local/quantities.h"

namespace slipway::submitter::local {

// What the local backend has to work with.
struct Machine {
  // Looks at the machine, applies the admin's overrides, and readies our cgroup.
  static absl::StatusOr<Machine> Survey(const Options& options);

  Quantities capacity = {};
  // As CUDA_VISIBLE_DEVICES names them.
  std::vector<std::string> gpu_ids;
  // Where replicas' cgroups are made, or why they cannot be.
  absl::StatusOr<std::string> cgroup;
  std::string boot_id;
  std::string supervisor_program;
  // Runs a `cmd`: bash, or /bin/sh if there is none.
  std::string shell;
};

}  // namespace slipway::submitter::local
