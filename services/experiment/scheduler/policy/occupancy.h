#pragma once

#include <map>
#include <optional>
#include <vector>

#include "services/experiment/scheduler/policy/room.h"
#include "services/experiment/scheduler/policy/snapshot.h"

namespace slipway::experiment {

// An admitted job, and where it is.
struct Holder {
  const Job* job = nullptr;
  Layout layout;
  bool is_stopping = false;
  // It holds a resource that has guarantees, beyond its queue's own, and may be stopped.
  bool borrows = false;
  // It holds such a resource, and does not borrow.
  bool is_protected = false;
};

// What a target's nodes have, and who has it. The snapshot must outlive it.
class Occupancy {
 public:
  Occupancy(const Snapshot& snapshot, absl::Time now);

  const Need& NeedOf(const Shape& shape);
  // Whether it waits in another system's queue, and so counts for nothing in ours.
  bool IsOutside(const Shape& shape) const;
  // `room`, with the pods gone that the cluster itself would preempt for the job. Nothing if there
  // are none.
  std::optional<Room> WithoutLowerPods(const Shape& shape, const Room& room) const;

  // Queue by queue, each in its order.
  std::vector<Holder>& holders() { return holders_; }
  // With nothing running.
  const Room& bare() const { return bare_; }
  // With only what no queue can wait out: services, daemons and the jobs of other systems.
  const Room& reachable() const { return reachable_; }
  const Room& free() const { return free_; }
  const Amounts& capacity() const { return capacity_; }
  // Held by anything but the holders.
  const Amounts& outside() const { return outside_; }
  // When it would come out otherwise, with nothing changed.
  absl::Time expiry() const { return expiry_; }

 private:
  struct Spot {
    int node = 0;
    int placement = 0;
  };

  Need NeedOnNodes(const Shape& shape) const;
  Need NeedInPool(const Shape& shape) const;
  void AddHolder(const Job& job, const std::vector<Spot>& spots, absl::Time now);

  const Snapshot& snapshot_;
  std::vector<const Node*> nodes_;
  std::map<const Shape*, Need> needs_;
  std::vector<Holder> holders_;
  Room bare_;
  Room reachable_;
  Room free_;
  Amounts capacity_;
  Amounts outside_;
  std::optional<int> lowest_priority_;
  absl::Time expiry_ = absl::InfiniteFuture();
};

}  // namespace slipway::experiment
