#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "services/submitter/backends/local/fork_client.h"
#include "services/submitter/backends/local/supervisor_handle.h"
#include "services/submitter/base/attempt_key.h"
#include "slipway/v1/experiment.pb.h"

namespace slipway::submitter::local {

// One replica as the backend sees it: a journal, and the supervisor that writes it, if that lives.
// For the thread of its loop.
class ReplicaProcess {
 public:
  struct Identity {
    AttemptKey key;
    std::string journal_path;
    // Empty for none.
    std::string cgroup;
    // It belongs to an earlier boot, so its pids mean nothing now.
    bool rebooted = false;
  };

  // How to start it, if it turns out never to have been.
  struct Launch {
    std::vector<std::string> supervisor_arguments;
    Instructions instructions;
  };

  // `refresh` asks for Refresh to be called, when the supervisor exits or after a pause.
  ReplicaProcess(EventLoop& loop, ForkClient& forks, Identity identity,
                 std::optional<Launch> launch, std::function<void()> refresh)
      : loop_(loop),
        forks_(forks),
        identity_(std::move(identity)),
        launch_(std::move(launch)),
        refresh_(std::move(refresh)) {}

  // Starts or adopts the supervisor if that is still to do, and catches up with the journal.
  void Refresh();

  void Stop();

  // Without its role and index.
  v1::Replica Describe() const;

  // Zero unless its command runs.
  pid_t supervisor_pid() const {
    const bool runs = supervisor_ != nullptr && !supervisor_->exited() && !journal_.exit;
    return runs ? journal_.supervisor : 0;
  }

  // None of its processes is left.
  bool gone() const { return gone_; }

 private:
  // False if it must be tried again.
  bool Attach();
  void ReadJournal();
  // Kills what a dead supervisor has left. False until nothing is.
  bool Sweep() const;
  void RefreshSoon();

  EventLoop& loop_;
  ForkClient& forks_;
  Identity identity_;
  std::optional<Launch> launch_;
  std::function<void()> refresh_;
  bool attached_ = false;
  // Null if there is none, once attached.
  SupervisorHandle::Shared supervisor_;
  Journal journal_;
  std::string launch_error_;
  // When it was found without a supervisor or a result.
  std::optional<absl::Time> lost_time_;
  std::optional<EventLoop::Timer> retry_;
  bool stopping_ = false;
  bool gone_ = false;
};

}  // namespace slipway::submitter::local
