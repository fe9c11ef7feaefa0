#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "services/experiment/scheduler/policy/queue.h"
#include "slipway/internal/v1/capacity.pb.h"

namespace slipway::experiment {

// An internal::v1::Node, with its amounts read.
struct Node {
  explicit Node(internal::v1::Node given) : facts(std::move(given)) {
    allocatable = Amounts::Of(facts.allocatable());
    for (const auto& one : facts.placements()) placed.push_back(Amounts::Of(one.resources()));
  }

  internal::v1::Node facts;
  Amounts allocatable;
  // One for each placement.
  std::vector<Amounts> placed;
};

// All that the policy knows of one target.
struct Snapshot {
  // Whether shares and weights decide between its queues, and not priority and arrival.
  bool is_shared() const {
    return std::ranges::any_of(queues, [](const auto& entry) {
      return !entry.second.guaranteed().empty() || entry.second.settings().has_weight();
    });
  }

  // It is paused, or its capacity is not known.
  bool is_closed = true;
  internal::v1::Capacity capacity;
  // By name.
  std::map<std::string, Node> nodes;
  // By namespace.
  std::map<std::string, Queue> queues;
  // For the namespaces that have a maxRunning.
  std::map<std::string, int> free_slots;
};

}  // namespace slipway::experiment
