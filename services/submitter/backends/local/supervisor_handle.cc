#include "services/submitter/backends/local/supervisor_handle.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <utility>

#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter::local {

absl::StatusOr<SupervisorHandle::Shared> SupervisorHandle::Adopt(EventLoop& loop, pid_t pid,
                                                                 std::function<void()> on_exit) {
  FileDescriptor pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!pidfd.valid()) return FileError("watch", "a process");
  return Watch(loop, std::move(pidfd), std::move(on_exit));
}

absl::StatusOr<SupervisorHandle::Shared> SupervisorHandle::Watch(EventLoop& loop,
                                                                 FileDescriptor pidfd,
                                                                 std::function<void()> on_exit) {
  auto handle = std::make_shared<SupervisorHandle>();
  handle->pidfd_ = std::move(pidfd);
  RETURN_IF_ERROR(loop.Watch(handle->pidfd_.get(), [&loop, handle, on_exit = std::move(on_exit)] {
    // It is the server's child if its fork server has died, and the server is a container's init.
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
