#pragma once

#include <vector>

#include "services/experiment/store/election.h"

namespace slipway::experiment {

// Enters this replica in the store's election, on behalf of every part that acts only on the
// leader.
class LeaderElector {
 public:
  // The store must be closed before this, or any subscriber, is destroyed.
  explicit LeaderElector(LeaderElection& election) : election_(election) {}

  // Only before Contend. The callbacks run on a thread of the store, and must not wait for it.
  void Subscribe(ElectionCallbacks callbacks) { subscribers_.push_back(std::move(callbacks)); }

  // As those of LeaderElection.
  absl::Status Contend();
  void Withdraw() { election_.Withdraw(); }

 private:
  LeaderElection& election_;
  std::vector<ElectionCallbacks> subscribers_;
};

}  // namespace slipway::experiment
