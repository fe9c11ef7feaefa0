#include "services/submitter/base/attempt_key.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace slipway::submitter {

absl::Status CheckExperimentId(const std::string& id) {
  const auto allowed = [](char character) {
    return absl::ascii_islower(character) || absl::ascii_isdigit(character) || character == '-';
  };
  if (!id.empty() && id.size() <= 63 && std::ranges::all_of(id, allowed)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "experiment_id: must be 1 to 63 lower-case letters, digits and dashes");
}

absl::Status CheckKey(const AttemptKey& key) {
  if (key.attempt < 1) return absl::InvalidArgumentError("attempt: must be 1 or more");
  return CheckExperimentId(key.experiment_id);
}

}  // namespace slipway::submitter
