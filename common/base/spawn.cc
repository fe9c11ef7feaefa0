#include "common/base/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>

#include "absl/cleanup/cleanup.h"

namespace slipway {

absl::StatusOr<pid_t> SpawnDetached(const Spawn& spawn) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup destroy = [&] {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  };
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  if (!spawn.block_signals) sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const auto give = [&actions](int source, int target) {
    if (source >= 0) return posix_spawn_file_actions_adddup2(&actions, source, target);
    return posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
  };
  // The output goes first: it is descriptor 0 if this process was started with that one closed.
  give(spawn.output, STDOUT_FILENO);
  if (!spawn.shares_errors) give(STDOUT_FILENO, STDERR_FILENO);
  give(spawn.input, STDIN_FILENO);
  int unused = STDERR_FILENO + 1;
  if (spawn.extra >= 0) give(spawn.extra, unused++);
  posix_spawn_file_actions_addclosefrom_np(&actions, unused);
  posix_spawn_file_actions_addchdir_np(&actions, spawn.directory);

  pid_t pid = 0;
  const std::string& program = spawn.arguments.front();
  const int error =
      posix_spawnp(&pid, program.c_str(), &actions, &attributes, ToExecList(spawn.arguments).data(),
                   ToExecList(spawn.environment).data());
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start " + program);
  return pid;
}

}  // namespace slipway
