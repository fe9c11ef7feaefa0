#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "services/experiment/lifecycle/admission.h"
#include "services/experiment/scheduler/policy/job.h"

namespace slipway::experiment {

// Why the jobs of one line wait, with the amounts of v1::QueueWait.
struct Obstacle {
  v1::WaitReason reason = v1::WAIT_REASON_UNSPECIFIED;
  Amounts needed;
  Amounts free;
  Amounts total;
};

// What a decision found. It points to no job, and so can be kept.
struct TargetFindings {
  // By namespace and shape.
  std::map<std::pair<std::string, ShapePtr>, Obstacle> obstacles;
  // The namespaces that have more blocked lines than were looked at.
  std::set<std::string> cut_short;
  // By namespace.
  std::map<std::string, Amounts> held;
  std::map<std::string, Amounts> borrowed;
  Amounts capacity;
  Amounts outside;
  Amounts guaranteed;
  // The jobs that would start if the target had more, as counts of each shape, the first first.
  std::vector<std::pair<ShapePtr, int>> wanted;
};

// What is to be done on a target now. Its jobs are those of the snapshot.
struct Decision {
  struct Admission {
    const Job* job = nullptr;
    bool borrowed = false;
    Passing passing = Passing::kNone;
  };
  struct Preemption {
    const Job* victim = nullptr;
    const Job* preemptor = nullptr;
    Preemptor::Right right = Preemptor::PRIORITY;
  };

  std::vector<Admission> admissions;
  // Waiting jobs that gain a claim, or lose theirs, in that order.
  std::vector<std::pair<const Job*, bool>> claims;
  std::vector<Preemption> preemptions;
  // Admitted jobs that have begun, or ceased, to borrow.
  std::vector<std::pair<const Job*, bool>> borrowing;
  TargetFindings findings;
  // When to decide again even if nothing changes.
  absl::Time expiry = absl::InfiniteFuture();
};

}  // namespace slipway::experiment
