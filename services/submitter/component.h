#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/server/host.h"
#include "services/submitter/backends/options.h"
#include "services/submitter/provisioning/options.h"

namespace slipway::submitter {

struct Options {
  BackendOptions backend;
  provisioning::Options provisioning;
  absl::Duration finish_grace = absl::Hours(1);
  std::string max_log_size = "256Mi";
  std::string keep_logs = "forever";
  std::string accept_installation;

  void AddTo(Flags& flags);
};

absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options);

}  // namespace slipway::submitter
