#pragma once

#include <optional>

#include "absl/time/time.h"
#include "common/base/file_descriptor.h"
#include "services/submitter/backends/slurm/task/run_directory.h"
#include "services/submitter/supervisor/memory_cgroup.h"

namespace slipway::submitter::slurm {

// Watches for all that ends a replica from outside: Slurm's signals, a kill in the cgroup that
// Slurm has made for the task, and the submitter's order to stop. It blocks every signal.
class Interruptions {
 public:
  Interruptions(RunDirectory run, size_t replicas);

  // Waits until `descriptor`, which may be -1, can be read or a signal comes, but at most for
  // `patience` or until the next look at the files is due. Says whether it can be read.
  bool Wait(int descriptor, absl::Duration patience) const;

  // The first that has happened so far.
  Interruption Look();

 private:
  const RunDirectory run_;
  // All replicas read the same file, so a wide job reads it less often.
  const absl::Duration pause_;
  FileDescriptor signals_;
  std::optional<MemoryCgroup> cgroup_;
  absl::Time next_reading_ = absl::InfinitePast();
  Interruption first_ = Interruption::kNone;
};

}  // namespace slipway::submitter::slurm
