#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/server/host.h"

namespace slipway::watcher {

struct Options {
  // Empty for this process's own.
  std::string experiment;
  absl::Duration bookmark_interval = absl::Seconds(5);

  void AddTo(Flags& flags);
};

absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options);

}  // namespace slipway::watcher
