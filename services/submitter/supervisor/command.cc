#include "services/submitter/supervisor/command.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/spawn.h"

namespace slipway::submitter {
namespace {

// This and the next return only if they fail.
absl::Status BecomeCommand(const Instructions& instructions) {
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

// The instructions stay on its standard input.
absl::Status BecomeSandbox(const Instructions& instructions) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const std::vector<char*> argv = ToExecList(instructions.sandbox_argv);
  execve(argv.front(), argv.data(), ToExecList(instructions.sandbox_environment).data());
  return FileError("run", instructions.sandbox_argv.front());
}

absl::Status CloseInput() {
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  return dup2(nothing.get(), STDIN_FILENO) < 0 ? FileError("open", "/dev/null") : absl::OkStatus();
}

[[noreturn]] void FailAsAShell(const absl::Status& failure) {
  WriteAll(STDERR_FILENO, absl::StrCat("slipway: ", failure.message(), "\n")).IgnoreError();
  _exit(absl::IsNotFound(failure) ? 127 : 126);
}

}  // namespace

void EnterCommand(const Instructions& instructions) {
  // So that `kill 0` in a script does not reach the sandbox's own processes.
  setpgid(0, 0);
  const absl::Status closed = CloseInput();
  FailAsAShell(closed.ok() ? BecomeCommand(instructions) : closed);
}

absl::StatusOr<pid_t> StartCommand(const Instructions& instructions, const MemoryCgroup* cgroup,
                                   int output) {
  const pid_t supervisor = getpid();
  const pid_t child = fork();
  if (child < 0) return FileError("start", "a process");
  // Both do it, so that the group exists whichever runs first.
  setpgid(child, child);
  if (child > 0) return child;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(1);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  if (const absl::Status entered = cgroup ? cgroup->Enter() : absl::OkStatus(); !entered.ok()) {
    FailAsAShell(entered);
  }
  if (instructions.sandbox_argv.empty()) EnterCommand(instructions);
  FailAsAShell(BecomeSandbox(instructions));
}

}  // namespace slipway::submitter
