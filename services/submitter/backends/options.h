#pragma once

#include <string>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/options.h"
#include "services/submitter/backends/local/options.h"
#include "services/submitter/backends/slurm/options.h"

namespace slipway::submitter {

// The flags that choose a backend and set it up.
struct BackendOptions {
  std::string name = "local";
  BackendSettings settings;
  local::Options local;
  kubernetes::Options kubernetes;
  slurm::Options slurm;

  void AddTo(Flags& flags);
};

}  // namespace slipway::submitter
