#pragma once

#include <condition_variable>
#include <memory>
#include <set>
#include <vector>

#include "common/base/mutex.h"
#include "services/submitter/backends/slurm/client.h"

namespace slipway::submitter::slurm {

// Backend::Probe and Backend::Exec. They need only the run's directory. Thread-safe.
class Inspector {
 public:
  Inspector(const Site& site, const Client& client) : site_(site), client_(client) {}

  ProbeAnswers Probe(const Job& job, const std::vector<v1::Replica>& replicas, ProbeKind kind);
  absl::StatusOr<std::unique_ptr<ExecSession>> Exec(const Job& job, const v1::Replica& replica,
                                                    ExecCommand command) const;

 private:
  const Site& site_;
  const Client& client_;
  Mutex mutex_;
  std::condition_variable freed_;
  // The attempts that are being probed.
  std::set<AttemptKey> busy_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway::submitter::slurm
