#include "services/submitter/supervisor/command.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {
namespace {

// Where an exec has its input until it has read its instructions.
constexpr int kExecInputDescriptor = 3;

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

absl::Status TakeExecInput(bool is_terminal) {
  dup2(kExecInputDescriptor, STDIN_FILENO);
  close(kExecInputDescriptor);
  if (setsid() >= 0 && (!is_terminal || ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0)) {
    return absl::OkStatus();
  }
  return FileError("start", "a session");
}

// For a child that has its descriptors.
[[noreturn]] void Launch(const Instructions& instructions, const MemoryCgroup* cgroup,
                         pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  if (const absl::Status entered = cgroup ? cgroup->Enter() : absl::OkStatus(); !entered.ok()) {
    FailAsAShell(entered);
  }
  if (instructions.sandbox_argv.empty()) EnterCommand(instructions);
  FailAsAShell(BecomeSandbox(instructions));
}

}  // namespace

void EnterCommand(const Instructions& instructions) {
  const bool is_exec = instructions.exec.supervisor != 0;
  // So that `kill 0` in a script does not reach the sandbox's own processes.
  if (!is_exec) setpgid(0, 0);
  const absl::Status input = is_exec ? TakeExecInput(instructions.exec.has_terminal) : CloseInput();
  FailAsAShell(input.ok() ? BecomeCommand(instructions) : input);
}

absl::StatusOr<pid_t> StartCommand(const Instructions& instructions, const MemoryCgroup* cgroup,
                                   int output) {
  const pid_t supervisor = getpid();
  const pid_t child = fork();
  if (child < 0) return FileError("start", "a process");
  // Both do it, so that the group exists whichever runs first.
  setpgid(child, child);
  if (child > 0) return child;

  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  Launch(instructions, cgroup, supervisor);
}

absl::StatusOr<pid_t> StartExecCommand(const Instructions& instructions, const MemoryCgroup* cgroup,
                                       std::array<int, 3> streams) {
  const FileDescriptor file(memfd_create("instructions", MFD_CLOEXEC));
  if (!file.valid()) return FileError("make", "a file in memory");
  RETURN_IF_ERROR(WriteAll(file.get(), instructions.Encode()));
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return FileError("start", "a process");
  if (child > 0) return child;

  dup2(file.get(), STDIN_FILENO);
  dup2(streams[STDOUT_FILENO], STDOUT_FILENO);
  dup2(streams[STDERR_FILENO], STDERR_FILENO);
  dup2(streams[STDIN_FILENO], kExecInputDescriptor);
  fcntl(kExecInputDescriptor, F_SETFD, 0);
  closefrom(kExecInputDescriptor + 1);
  Launch(instructions, cgroup, parent);
}

}  // namespace slipway::submitter
