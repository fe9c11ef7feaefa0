#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>

#include "absl/time/time.h"
#include "common/spec/amounts.h"
#include "services/experiment/model/record.pb.h"

namespace slipway::experiment {

class Queue;

// A Demand, which all jobs that have it share.
struct Shape {
  explicit Shape(Demand given);

  // It says `preemptible: true`.
  bool yields() const { return demand.preemptible(); }
  // It says `preemptible: false`.
  bool is_firm() const { return demand.has_preemptible() && !demand.preemptible(); }
  // The longest that it can run.
  absl::Duration run_limit() const;

  Demand demand;
  Amounts total;
};
using ShapePtr = std::shared_ptr<const Shape>;

// A QueueEntry, in the form of which a million are kept.
struct Job {
  Job(const QueueEntry& entry, ShapePtr its_shape);

  bool is_queued() const { return state == QueueEntry::QUEUED; }
  bool has_claim() const { return claimed != 0; }
  bool holds() const { return !is_queued() && state != QueueEntry::IDLE; }

  std::string id;
  ShapePtr shape;
  // Set while a queue has it.
  const Queue* queue = nullptr;
  uint64_t arrival;
  // As in the entry.
  int64_t claimed;
  absl::Time since;
  // absl::InfiniteFuture() for none.
  absl::Time due;
  QueueEntry::State state;
  int priority;
  int attempt;
  int revision;
  v1::WaitReason told;
  bool backfilled;
  bool borrowed;
  bool held_back;
  bool is_placed;
};

// Priority, and then arrival.
struct InQueueOrder {
  bool operator()(const Job* one, const Job* other) const {
    return std::tie(other->priority, one->arrival) < std::tie(one->priority, other->arrival);
  }
};

}  // namespace slipway::experiment
