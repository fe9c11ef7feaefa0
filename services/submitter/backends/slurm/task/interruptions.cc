#include "services/submitter/backends/slurm/task/interruptions.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "services/submitter/supervisor/host.h"

namespace slipway::submitter::slurm {

Interruptions::Interruptions(RunDirectory run, size_t replicas)
    : run_(std::move(run)), pause_(absl::Milliseconds(250 + 2 * replicas)) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  signals_ = FileDescriptor(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
  // A site that limits no memory leaves tasks in the cgroup of slurmd, with those of other jobs.
  if (const auto own = FindOwnCgroup(); own.ok() && absl::StrContains(*own, "/step_")) {
    cgroup_.emplace(*own);
  }
}

bool Interruptions::Wait(int descriptor, absl::Duration patience) const {
  std::array<pollfd, 2> sources = {{{descriptor, POLLIN, 0}, {signals_.get(), POLLIN, 0}}};
  const timespec timeout = absl::ToTimespec(std::min(patience, pause_));
  ppoll(sources.data(), sources.size(), &timeout, nullptr);
  return sources[0].revents != 0;
}

Interruption Interruptions::Look() {
  const auto note = [this](Interruption one) {
    if (first_ == Interruption::kNone) first_ = one;
  };
  if (cgroup_ && cgroup_->SawOomKill()) note(Interruption::kMemory);
  for (signalfd_siginfo signal = {}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    if (signal.ssi_signo == kWarningSignal) note(Interruption::kWarning);
    if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT) note(Interruption::kTermination);
  }
  if (first_ == Interruption::kNone && absl::Now() >= next_reading_) {
    next_reading_ = absl::Now() + pause_ / 2;
    if (run_.IsStopOrdered()) note(Interruption::kStopOrder);
  }
  return first_;
}

}  // namespace slipway::submitter::slurm
