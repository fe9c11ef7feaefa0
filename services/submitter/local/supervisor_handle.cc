#include "services/submitter/local/supervisor_handle.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/command.h"

namespace slipway::submitter::local {
namespace {

// In a session of its own, out of reach of the server's terminal, and with nothing of the server's:
// no environment, descriptor, directory or signal handling. Signals stay blocked, so one that is
// sent at once waits until the supervisor can act on it.
absl::StatusOr<pid_t> SpawnDetached(const std::vector<std::string>& arguments, int input,
                                    int journal) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup destroy = [&] {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  };
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, journal, kJournalDescriptor);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, kJournalDescriptor + 1);
  posix_spawn_file_actions_addchdir_np(&actions, "/");

  pid_t pid = 0;
  const int error = posix_spawn(&pid, arguments.front().c_str(), &actions, &attributes,
                                ToExecList(arguments).data(), ToExecList({}).data());
  if (error != 0) return absl::ErrnoToStatus(error, "cannot run " + arguments.front());
  return pid;
}

}  // namespace

absl::StatusOr<SupervisorHandle::Shared> SupervisorHandle::Spawn(
    EventLoop& loop, const std::vector<std::string>& arguments, const Instructions& instructions,
    int journal, std::function<void()> on_exit) {
  // Not as arguments: those are public, and the environment may hold secrets.
  const FileDescriptor input(memfd_create("instructions", MFD_CLOEXEC));
  if (!input.valid()) return FileError("make", "a file in memory");
  RETURN_IF_ERROR(WriteAll(input.get(), instructions.Encode()));
  ASSIGN_OR_RETURN(const pid_t pid, SpawnDetached(arguments, input.get(), journal));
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
