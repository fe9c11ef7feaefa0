#include "services/submitter/backends/local/supervisor/command.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"

namespace slipway::submitter::local {
namespace {

// Returns only if it fails.
absl::Status BecomeCommand(const Instructions& instructions, const MemoryCgroup* cgroup) {
  if (cgroup != nullptr) RETURN_IF_ERROR(cgroup->Enter());
  if (chdir(instructions.working_directory.c_str()) != 0) {
    return FileError("enter", instructions.working_directory);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const std::vector<char*> argv = ToExecList(instructions.argv);
  std::vector<char*> environment = ToExecList(instructions.environment);
  environ = environment.data();  // So that the job's own PATH is searched.
  instructions.process.Apply();
  execvp(argv.front(), argv.data());
  return FileError("run", instructions.argv.front());
}

}  // namespace

absl::StatusOr<pid_t> StartCommand(const Instructions& instructions, const MemoryCgroup* cgroup,
                                   int output) {
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!nothing.valid()) return FileError("open", "/dev/null");
  const pid_t supervisor = getpid();
  const pid_t child = fork();
  if (child < 0) return FileError("start", "a process");
  // Both do it, so that the group exists whichever runs first.
  setpgid(child, child);
  if (child > 0) return child;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(1);
  dup2(nothing.get(), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  const absl::Status failure = BecomeCommand(instructions, cgroup);
  WriteAll(STDERR_FILENO, absl::StrCat("slipway: ", failure.message(), "\n")).IgnoreError();
  _exit(absl::IsNotFound(failure) ? 127 : 126);
}

}  // namespace slipway::submitter::local
