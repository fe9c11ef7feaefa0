#pragma once

#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "common/client/client.h"

namespace slipway::cli {

struct FollowCallbacks {
  std::function<void(const v1::Event&)> on_event;
  // Called by one thread at a time, though perhaps while `on_event` runs.
  std::function<void(const v1::StreamLogsResponse&)> on_lines;
};

// Reports an experiment's events and output until it ends, and returns its last event. An attempt's
// lines come after its Running, and before the event that tells how it ended.
//
// `logs` names the experiment, the replicas, and the first attempt to show, which is the only one
// that its `tail_lines` applies to.
absl::StatusOr<v1::Event> Follow(const v1::StreamLogsRequest& logs, client::Client& client,
                                 const std::stop_token& stop, const FollowCallbacks& callbacks);

}  // namespace slipway::cli
