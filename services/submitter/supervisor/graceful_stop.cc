#include "services/submitter/supervisor/graceful_stop.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <utility>

#include "services/submitter/backend/command/notes.h"
#include "services/submitter/backend/sandbox.h"
#include "services/submitter/supervisor/process_tree.h"

namespace slipway::submitter {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(1);
constexpr absl::Duration kLongestPause = absl::Milliseconds(50);

// It has no work to save. As process 1 of its namespace it would ignore SIGTERM, and go on to start
// the job.
bool IsEmptySandbox(const Process& process) {
  return NameOf(process) == kSandboxProgram && ChildrenOf(process.pid).empty();
}

}  // namespace

absl::Time GracefulStop::Advance(absl::Time now) {
  std::erase_if(awaited_, std::not_fn(IsAlive));
  if (awaited_.empty() || now >= drain_end_) BeginRound(now);
  pause_ = std::clamp(2 * pause_, kFirstPause, kLongestPause);
  return now + pause_;
}

void GracefulStop::BeginRound(absl::Time now) {
  Round round;
  const std::optional<Process> command = command_ == 0 ? std::nullopt : ReadProcess(command_);
  if (command && !command->is_zombie) {
    Choose(*command, round);
  } else {
    for (const Process& orphan : MainChildrenOf(getpid())) Choose(orphan, round);
  }
  if (!round.readers.empty() || !round.targets.empty()) pause_ = kFirstPause;
  if (!round.readers.empty()) {
    awaited_ = std::move(round.readers);
    drain_end_ = now + kDrainTime;
    return;
  }
  awaited_ = std::move(round.targets);
  drain_end_ = absl::InfiniteFuture();
  for (const Process& process : awaited_) {
    kill(process.pid, IsEmptySandbox(process) ? SIGKILL : SIGTERM);
    kill(process.pid, SIGCONT);
  }
}

void GracefulStop::Choose(const Process& process, Round& round) {
  if (ReadsPipe(process) && !drained_.contains(process.pid)) {
    // The helpers of a program that has ended may still hold its end of the pipe.
    const std::vector<Process> writers = WritersTo(process, getpid());
    round.targets.insert(round.targets.end(), writers.begin(), writers.end());
    if (!writers.empty()) return;
    drained_.insert(process.pid);
    round.readers.push_back(process);
    return;
  }
  const shell::ProgramKind kind = KindOf(NameOf(process));
  // Before its children are listed, so that it starts no other.
  if (kind == shell::ProgramKind::kShell) kill(process.pid, SIGSTOP);
  std::vector<Process> children;
  if (kind != shell::ProgramKind::kProgram) children = MainChildrenOf(process.pid);
  if (children.empty()) round.targets.push_back(process);
  for (const Process& child : children) Choose(child, round);
}

}  // namespace slipway::submitter
