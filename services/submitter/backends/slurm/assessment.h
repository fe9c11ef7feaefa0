#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/slurm/answers.h"
#include "services/submitter/backends/slurm/task/run_directory.h"

// What to report of an attempt that a job has claimed, as a pure function of what is known.
namespace slipway::submitter::slurm {

struct Evidence {
  // Whether Slurm has signalled a task, which does not tell why.
  bool IsSignalled() const;
  // Whether the job's processes are gone, as far as Slurm has said.
  bool HasEnded() const;

  Claim claim;
  // In order of rank. They were read after Slurm said what follows.
  std::vector<TaskJournal> tasks;
  BatchJournal batch;
  // Of kOutputFile. It is needed only with a signal or an end.
  std::string output;

  // What Slurm last said of the job, if it has.
  std::optional<SlurmJob> job;
  // Slurm no longer lists it.
  bool is_forgotten = false;
  // Slurm said so after the signal was seen.
  bool is_after_signal = false;
  bool stop_ordered = false;
};

struct Assessment {
  // Its replicas are in order of rank, and have no role or index yet.
  Report report;
  // Only Slurm can tell how it goes on.
  bool needs_listing = false;
};

Assessment Assess(const Evidence& evidence, absl::Time now);

}  // namespace slipway::submitter::slurm
