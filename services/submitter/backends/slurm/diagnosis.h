#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/slurm/answers.h"

// Puts Slurm's reasons and states into Slipway's reasons, and into plain words.
namespace slipway::submitter::slurm {

struct Wait {
  // Continues "Slurm job 7 ", and ends in Slurm's own word for it.
  std::string words;
  // Set if waiting cannot cure it.
  std::optional<v1::Reason> failure;
  // It waits for something other than room.
  bool held_back = false;
};

Wait ExplainPending(const std::string& reason);

// What Slurm did to a job, if anything: a plain COMPLETED or FAILED tells nothing. `job` is null if
// Slurm has forgotten it, and `output` is what slurmstepd and srun wrote.
std::optional<Failure> ExplainEnd(const std::string& job_id, const SlurmJob* job,
                                  absl::string_view output);

// Whether it ended because one of its nodes failed.
bool LostNode(const SlurmJob* job, absl::string_view output);

Failure TimeLimitFailure(const std::string& job_id);

}  // namespace slipway::submitter::slurm
