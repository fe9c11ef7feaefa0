#include "services/experiment/election/leader_elector.h"

namespace slipway::experiment {

absl::Status LeaderElector::Contend() {
  const auto to_all = [this](auto ElectionCallbacks::*callback) {
    return [this, callback](const auto&... arguments) {
      for (const ElectionCallbacks& subscriber : subscribers_) {
        if (subscriber.*callback) (subscriber.*callback)(arguments...);
      }
    };
  };
  return election_.Contend({.elected = to_all(&ElectionCallbacks::elected),
                            .changed = to_all(&ElectionCallbacks::changed),
                            .deposed = to_all(&ElectionCallbacks::deposed)});
}

}  // namespace slipway::experiment
