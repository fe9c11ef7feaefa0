#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "slipway/v1/experiment.pb.h"

// An experiment as Submarine's clients know it.
namespace slipway::gateway::submarine {

// Submarine's answer differs with what was asked.
enum class Occasion { kCreate, kRead, kDelete };

// Accepted, Created, Running, Succeeded, Failed or Deleted.
absl::string_view StatusWord(const v1::ExperimentStatus& status);

// The usual spelling of a status word in any letter case. Empty for empty.
absl::StatusOr<absl::string_view> ParseStatusWord(absl::string_view text);

// Its spec has all of Submarine's keys, and those of Slipway's own that are set, so that submitting
// it again loses nothing.
std::string ExperimentJson(const v1::Experiment& experiment, Occasion occasion);

struct Pod {
  std::string name;
  std::string role;
  int index = 0;
  int attempt = 0;
};

// The replicas of the last attempt that has any: the leader, since clients take the first for the
// master, and then the rest by role and index.
std::vector<Pod> PodsOf(const v1::Experiment& experiment);

}  // namespace slipway::gateway::submarine
