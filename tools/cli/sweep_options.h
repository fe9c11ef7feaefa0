#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/command.h"

namespace slipway::cli {

// The flags that give a spec a `sweep`, or change the one that it has.
class SweepOptions {
 public:
  void AddTo(Arguments& arguments);
  absl::StatusOr<std::vector<std::string>> Overrides() const;

 private:
  std::vector<std::string> parameters_;
  std::string minimize_;
  std::string maximize_;
  std::optional<int> trials_;
  std::optional<int> parallel_;
  std::optional<int> seed_;
  std::optional<int> min_step_;
  std::optional<int> reduction_factor_;
};

}  // namespace slipway::cli
