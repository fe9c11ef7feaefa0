#pragma once

#include <optional>
#include <vector>

#include "services/experiment/scheduler/policy/occupancy.h"

namespace slipway::experiment {

// What is kept for jobs that are next and do not fit yet. The cluster may put a later job on any
// node, so what such a job is short of is kept on all the nodes that it could use.
class Reservations {
 public:
  Reservations(const std::vector<Holder>& holders, absl::Time now) : holders_(holders), now_(now) {}

  // Whether those that exist already keep all that the job lacks, or there are too many.
  bool Cover(const Need& need, const Amounts& lacking) const;
  // `soon` is the room once the jobs that are stopping are gone. `need` must outlive this.
  void Add(const Need& need, Amounts lacking, Room soon);

  // The nodes on which something that the job requests is kept.
  NodeSet ClosedTo(const Need& need) const;
  // The job's amounts of those resources.
  Amounts Contested(const Need& need) const;
  // The time by which the deadlines of running jobs let the first of those in its way start.
  // absl::InfiniteFuture() if the deadlines of any promise nothing.
  absl::Time EarliestStart(const Need& need);
  // Whether one of those in its way has only to wait for jobs that are stopping.
  bool IsAboutToStart(const Need& need);

 private:
  struct Reservation {
    const Need* need = nullptr;
    Amounts lacking;
    NodeSet nodes;
    Room soon;
    std::optional<absl::Time> start;
  };

  static bool Blocks(const Reservation& reservation, const Need& need);
  std::vector<Reservation*> InTheWayOf(const Need& need);
  absl::Time PromisedStart(const Reservation& reservation) const;

  const std::vector<Holder>& holders_;
  const absl::Time now_;
  std::vector<Reservation> all_;
};

}  // namespace slipway::experiment
