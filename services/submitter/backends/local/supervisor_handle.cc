#include "services/submitter/backends/local/supervisor_handle.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <utility>

#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/launch.h"

namespace slipway::submitter::local {

absl::StatusOr<SupervisorHandle::Shared> SupervisorHandle::Spawn(
    EventLoop& loop, const std::vector<std::string>& arguments, const Instructions& instructions,
    int journal, std::function<void()> on_exit) {
  ASSIGN_OR_RETURN(const pid_t pid, SpawnSupervisor(arguments, instructions, journal));
  absl::StatusOr<Shared> handle = Adopt(loop, pid, std::move(on_exit));
  if (!handle.ok()) {
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  }
  return handle;
}

absl::StatusOr<SupervisorHandle::Shared> SupervisorHandle::Adopt(EventLoop& loop, pid_t pid,
                                                                 std::function<void()> on_exit) {
  auto handle = std::make_shared<SupervisorHandle>();
  handle->pidfd_ = FileDescriptor(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!handle->pidfd_.valid()) return FileError("watch", "a process");
  RETURN_IF_ERROR(loop.Watch(handle->pidfd_.get(), [&loop, handle, on_exit = std::move(on_exit)] {
    siginfo_t ignored;
    waitid(P_PIDFD, handle->pidfd_.get(), &ignored, WEXITED | WNOHANG);
    loop.Unwatch(handle->pidfd_.get());
    handle->pidfd_ = FileDescriptor();
    handle->exited_ = true;
    on_exit();
  }));
  return handle;
}

void SupervisorHandle::AskToStop() const {
  if (!exited_) syscall(SYS_pidfd_send_signal, pidfd_.get(), kStopSignal, nullptr, 0);
}

}  // namespace slipway::submitter::local
