#include "services/submitter/supervisor/program_watch.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "services/submitter/supervisor/process_tree.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter {
namespace {

constexpr absl::Duration kFirstLook = absl::Milliseconds(10);
constexpr absl::Duration kSlowestLook = absl::Seconds(10);
// A program that ran so long was a step of the job, and no turn of a busy loop.
constexpr absl::Duration kLongStep = absl::Seconds(10);

}  // namespace

ProgramWatch::ProgramWatch(pid_t command, absl::Time start)
    : command_(command),
      program_(command),
      pause_(kFirstLook),
      last_look_(start),
      next_look_(start + kFirstLook) {}

std::optional<pid_t> ProgramWatch::Look(absl::Time now) {
  last_look_ = now;
  pause_ = std::min(pause_ * 1.5, kSlowestLook);
  next_look_ = now + pause_;
  const std::optional<Process> found = FindProgram(command_);
  if (!found) return std::nullopt;
  const std::string name = NameOf(*found);
  // A child that has been forked and has not run its command yet has the supervisor's name.
  const bool settled =
      !name.empty() && name != kSupervisorProgram && KindOf(name) == shell::ProgramKind::kProgram;
  if (settled) {
    exit_notice_ = FileDescriptor(static_cast<int>(syscall(SYS_pidfd_open, found->pid, 0)));
    if (exit_notice_.valid()) next_look_ = absl::InfiniteFuture();
  }
  if (std::exchange(program_, found->pid) == found->pid) return std::nullopt;
  return program_;
}

void ProgramWatch::NoteExit(absl::Time now) {
  exit_notice_ = FileDescriptor();
  if (now - last_look_ >= kLongStep) pause_ = kFirstLook;
  next_look_ = std::max(last_look_ + pause_, now + kFirstLook);
}

}  // namespace slipway::submitter
