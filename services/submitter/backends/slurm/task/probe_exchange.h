#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "services/submitter/backend/probe.h"
#include "services/submitter/backends/slurm/task/run_directory.h"

// Probes go through the run's directory, one at a time, and so cost the controller nothing. The
// submitter replaces the request, and each task that it names replaces its answer.
namespace slipway::submitter::slurm {

// `id` is new for each request.
absl::Status RequestProbe(const RunDirectory& run, const std::string& id, ProbeKind kind,
                          const std::vector<int>& ranks);

// Nothing until the answer to that request is whole.
std::optional<std::string> ReadProbeAnswer(const RunDirectory& run, const std::string& id,
                                           int rank);

// The task's side. A child process answers, since that can take seconds.
class ProbeResponder {
 public:
  ProbeResponder(RunDirectory run, int rank) : run_(std::move(run)), rank_(rank) {}

  // The caller must have one thread.
  void AnswerIfAsked(pid_t supervisor);
  // Waits for the answer that is being made, if there is one.
  void Finish();

 private:
  const RunDirectory run_;
  const int rank_;
  std::string answered_;
  pid_t child_ = 0;
};

}  // namespace slipway::submitter::slurm
