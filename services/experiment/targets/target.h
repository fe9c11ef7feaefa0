#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "slipway/internal/v1/submitter_service.pb.h"

namespace slipway::experiment {

// One submitter, as the experiment service talks to it. Thread-safe.
//
// Orders may be lost, but only with the stream of observations: an initial state follows, and
// whatever is still owed is then ordered again.
class Target {
 public:
  // Called on the target's own threads.
  struct Events {
    // All that the submitter holds. It begins each connection.
    std::function<void(std::vector<internal::v1::AttemptObservation>)> initial_state;
    std::function<void(std::vector<internal::v1::AttemptObservation>)> changes;
    // A connection has ended, or could not be made. The target goes on trying.
    std::function<void(const absl::Status&)> disconnected;
    std::function<void(const internal::v1::AttemptId&)> overtaken;
    std::function<void(const std::string& experiment_id)> purged;
    // The start of this attempt has been waiting for its code for a while.
    std::function<void(const internal::v1::AttemptId&)> uploading;
  };

  virtual ~Target() = default;

  // `leader` gives the identity for each call.
  virtual void Connect(std::function<internal::v1::Leader()> leader, Events events) = 0;

  // No event is called once it has returned. Unsent orders are dropped, and Connect may follow.
  virtual void Disconnect() = 0;

  // Delivered in the background, in turn, except that others pass a start whose code is on its way.
  virtual void Send(internal::v1::Order order) = 0;
  virtual void SendLiveExperiments(std::vector<std::string> experiment_ids) = 0;

  // Breaks the connection, to get a fresh initial state.
  virtual void Reconnect() = 0;
};

}  // namespace slipway::experiment
