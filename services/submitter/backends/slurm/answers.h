#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Reads what Slurm's commands print.
namespace slipway::submitter::slurm {

// One job, with all of its components.
struct SlurmJob {
  // Whether none of its processes is left. A word that is not known does not count as an end.
  bool HasEnded() const;
  bool IsPending() const;
  bool IsSuspended() const;

  std::string id;
  std::string name;
  std::string state;
  std::string reason;
  // While it is pending: Slurm's estimate.
  std::optional<absl::Time> start_time;
  // It was chosen for preemption. Within a grace time, it runs on and may end in any state.
  bool is_preempted = false;
  int restarts = 0;

  bool operator==(const SlurmJob&) const = default;
};

// For squeue's --Format, with times in seconds. The name is last, as it may hold anything.
inline constexpr char kQueueFormat[] =
    "JobID:|,HetJobID:|,State:|,StartTime:|,PreemptTime:|,RestartCnt:|,Reason:|,Name:";
// By id. Only those whose name ends in `suffix`.
std::map<std::string, SlurmJob> ParseQueue(absl::string_view text, absl::string_view suffix);

inline constexpr char kAccountingFormat[] = "JobIDRaw,State,JobName";
std::map<std::string, SlurmJob> ParseAccounting(absl::string_view text, absl::string_view suffix);

inline constexpr char kPartitionFormat[] = "%P|%l";
// The time limit of each partition. The default one is there also as "".
std::map<std::string, absl::Duration> ParsePartitions(absl::string_view text);

// From `sbatch --parsable`, among whatever a site has it print. Empty if there is none.
std::string ParseJobId(absl::string_view text);

// Whether a command that failed with these words may work later.
bool IsTransientError(absl::string_view text);

// The last lines of a command's output, as one.
std::string LastLines(absl::string_view text);

}  // namespace slipway::submitter::slurm
