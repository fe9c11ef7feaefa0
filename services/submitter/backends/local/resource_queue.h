#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "common/spec/frameworks/group.h"
#include "services/submitter/base/attempt_key.h"

namespace slipway::submitter::local {

enum Resource { kMemoryBytes, kCpuMillis, kGpus, kReplicas, kResourceCount };

using Amounts = std::array<int64_t, kResourceCount>;

// What all replicas of a group request together.
Amounts DemandOf(const Group& group);

// "2Gi of memory", "1.5 CPUs", "1 GPU".
std::string DescribeAmount(Resource resource, int64_t amount);

// Decides which whole groups may run. They go in order of arrival, but one may pass those that wait
// for something that it does not request: a queue for GPUs holds up no job without them, and no
// stream of small jobs starves a large one. The cost of a step does not grow with the queue.
class ResourceQueue {
 public:
  struct Step {
    std::vector<AttemptKey> admitted;
    // Attempts whose reason to wait is new.
    std::vector<std::pair<AttemptKey, std::string>> waiting;
  };

  explicit ResourceQueue(const Amounts& capacity) : capacity_(capacity), free_(capacity) {}

  // Demand beyond the capacity counts as all of it.
  void Enqueue(const AttemptKey& key, const Amounts& demand);

  // Counts an attempt that already runs, whether it fits or not.
  void Occupy(const AttemptKey& key, const Amounts& demand);

  // Takes an attempt out of the queue, or gives back what it holds. It need not be known.
  void Remove(const AttemptKey& key);

  Step Advance();

  // What Advance last said of an attempt that waits.
  const std::string& ReasonOf(const AttemptKey& key) const {
    const Position& position = positions_.at(key);
    return position.line->waiters.at(position.arrival).reason;
  }

  size_t queue_length() const { return positions_.size(); }
  int64_t held(Resource resource) const { return capacity_[resource] - free_[resource]; }

 private:
  using Kinds = std::bitset<kResourceCount>;

  struct Waiter {
    AttemptKey key;
    Amounts demand;
    std::string reason;
    // All that it has lacked while first in its line. Later jobs get none of it, or they could keep
    // it short of one thing and another by turns.
    Kinds claimed;
  };

  // Those that request the same kinds of resource, by arrival. Only the first can be next.
  struct Line {
    std::map<uint64_t, Waiter> waiters;
    // What keeps the first one back, during and after Advance.
    Kinds awaited;
  };

  struct Position {
    Line* line;
    uint64_t arrival;
  };

  Amounts Capped(Amounts demand) const;
  Kinds Shortage(const Amounts& demand) const;
  Line* EarliestOpenLine();
  void Explain(const Line& line, Waiter& waiter, Step& step) const;

  const Amounts capacity_;
  Amounts free_;
  std::array<Line, 1 << kResourceCount> lines_;
  std::map<AttemptKey, Position> positions_;
  std::map<AttemptKey, Amounts> holders_;
  std::vector<AttemptKey> newcomers_;
  uint64_t arrivals_ = 0;
};

}  // namespace slipway::submitter::local
