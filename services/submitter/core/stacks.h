#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "services/submitter/backend/job.h"
#include "slipway/v1/inspection_service.pb.h"

// From the answers of stack probes to a report that shows which rank is not with the others.
namespace slipway::submitter {

// Innermost first.
using Frames = std::vector<std::string>;

struct ProbedProcess {
  // As in ProbeKind::kStacks.
  std::string pid;
  std::string parent;
  std::string rank;
  std::string local_rank;
  std::string state;
  // The main thread comes last.
  std::vector<Frames> threads;
};

struct ProbedStacks {
  v1::Replica replica;
  std::vector<ProbedProcess> processes;
  // Why it could not be probed, if it could not.
  std::string error;
};

std::vector<ProbedProcess> ReadProbedProcesses(absl::string_view answer);

// The threads of each process that SIGABRT has ended, from the lines of a log.
std::vector<std::vector<Frames>> ReadAbortedStacks(const std::vector<std::string>& lines);

struct FoldedStacks {
  v1::StackReport report;
  // The place among the replicas of the first that has a rank which differs.
  std::optional<size_t> suspect;
};

// The stacks take about `max_bytes` at most.
FoldedStacks FoldStacks(const Group& group, const std::vector<ProbedStacks>& replicas,
                        size_t max_bytes);

}  // namespace slipway::submitter
