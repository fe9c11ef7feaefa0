#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "absl/time/time.h"
#include "services/submitter/supervisor/processes.h"

namespace slipway::submitter {

// Sends SIGTERM to the descendants of this process in rounds, each once the last has ended: first
// to the programs behind any shells and launchers, then to those, and then to whatever is left.
//
// Shells are paused meanwhile, so that none goes on to its next command or cleans up under a
// program that is still saving. Launchers run on, since their ranks may need them to save.
class GracefulStop {
 public:
  explicit GracefulStop(pid_t command) : command_(command) {}

  // Returns when to call it again.
  absl::Time Advance(absl::Time now);

  // The command's id must not be used once it has been collected.
  void ForgetCommand() { command_ = 0; }

 private:
  struct Round {
    std::vector<Process> targets;
    // Readers of a pipe whose writer has ended. If there are any, the round signals nobody, and
    // only gives them time to pass on the last output.
    std::vector<Process> readers;
  };

  void BeginRound(absl::Time now);
  void Choose(const Process& process, Round& round);

  pid_t command_;
  std::vector<Process> awaited_;
  // The readers that have had their time, and when that of the present ones is up.
  std::set<pid_t> drained_;
  absl::Time drain_end_ = absl::InfiniteFuture();
  absl::Duration pause_;
};

}  // namespace slipway::submitter
