#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/server/host.h"

namespace slipway::validator {

// The validator has no settings: a spec gets the same verdict from every server, and from the CLI.
struct Options {
  void AddTo(Flags& /*flags*/) {}
};

// Serves SpecValidationService.
absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options);

}  // namespace slipway::validator
