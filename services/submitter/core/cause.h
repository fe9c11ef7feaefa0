#pragma once

#include <map>

#include "absl/functional/function_ref.h"
#include "services/submitter/core/crash_report.h"
#include "services/submitter/core/verdict.h"

namespace slipway::submitter {

// Finds the replica that failed first in truth. That need not be the first to exit: a rank that
// raises can take seconds to shut down, while its peers die at once of their broken connections.
class CauseFinder {
 public:
  using ReadReport = absl::FunctionRef<CrashReport(const v1::Replica&)>;

  // Given the rank of the first replica to exit with a failure: whether one that still runs may
  // turn out to have failed before it. Each log is read once while its replica runs, and once
  // after.
  bool SuspectsRunningReplica(const Replicas& replicas, int first_exit, ReadReport read);

  struct Finding {
    int rank = 0;
    // With an exception only if that explains the replica's end.
    CrashReport report;
  };

  // For when all replicas have ended, and their logs are whole.
  static Finding Find(const Replicas& replicas, int first_exit, ReadReport read);

 private:
  // What matters of a report, which for a wide job would be large.
  struct Symptoms {
    bool ended = false;
    bool lost_peer = false;
    absl::Time time;
  };

  const Symptoms& SymptomsOf(const Replicas& replicas, int rank, ReadReport read);

  std::map<int, Symptoms> symptoms_;
};

}  // namespace slipway::submitter
