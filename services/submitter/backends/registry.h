#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/server/flags.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/options.h"
#include "services/submitter/backends/local/options.h"
#include "services/submitter/provisioning/options.h"

// The one place that knows every backend. A new one adds its options here, and a line to each
// function of backends.cc.
namespace slipway::submitter {

struct BackendOptions {
  std::string name = "local";
  BackendSettings settings;
  provisioning::Options provisioning;
  local::Options local;
  kubernetes::Options kubernetes;

  void AddTo(Flags& flags);
};

// The backend that `options.name` names, not yet started.
absl::StatusOr<std::unique_ptr<Backend>> CreateBackend(const BackendOptions& options);

}  // namespace slipway::submitter
