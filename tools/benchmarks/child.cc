#include "tools/benchmarks/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <ctime>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"

namespace slipway::bench {
namespace {

absl::StatusOr<double> ProcessFigure(int pid, const char* file, const std::string& label) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(absl::StrCat("/proc/", pid, "/", file)));
  const size_t found = text.find(label);
  if (found == std::string::npos) return absl::InternalError(absl::StrCat(file, " has no ", label));
  return std::stod(text.substr(found + label.size()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Start(const std::vector<std::string>& words,
                                                    const std::string& output_path) {
  const FileDescriptor output(
      open(output_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!output.valid()) return FileError("create", output_path);
  const std::vector<char*> argv = ToExecList(words);
  const pid_t pid = fork();
  if (pid < 0) return FileError("start", words[0]);
  if (pid > 0) return std::unique_ptr<Child>(new Child(pid));
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(output.get(), STDOUT_FILENO);
  dup2(output.get(), STDERR_FILENO);
  execv(argv[0], argv.data());
  _exit(127);
}

Child::~Child() {
  if (pid_ != 0 && kill(pid_, SIGTERM) == 0) waitpid(pid_, nullptr, 0);
}

bool Child::HasEnded() {
  if (pid_ != 0 && waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = 0;
  return pid_ == 0;
}

absl::Status Child::Wait() {
  int status = -1;
  if (pid_ != 0) waitpid(std::exchange(pid_, 0), &status, 0);
  return status == 0 ? absl::OkStatus() : absl::InternalError("a command failed");
}

absl::StatusOr<Usage> Child::Measure() const {
  constexpr double kMegabytesInKibibyte = 1024 / 1e6;
  ASSIGN_OR_RETURN(const double resident, ProcessFigure(pid_, "smaps_rollup", "\nRss:"));
  ASSIGN_OR_RETURN(const double proportional, ProcessFigure(pid_, "smaps_rollup", "\nPss:"));
  ASSIGN_OR_RETURN(const double peak, ProcessFigure(pid_, "status", "VmHWM:"));
  ASSIGN_OR_RETURN(const double read, ProcessFigure(pid_, "io", "rchar:"));
  clockid_t clock = 0;
  timespec cpu{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &cpu) != 0) {
    return FileError("read", "the CPU time of a process");
  }
  return Usage{resident * kMegabytesInKibibyte, proportional * kMegabytesInKibibyte,
               peak * kMegabytesInKibibyte, read / 1e6,
               absl::ToDoubleSeconds(absl::DurationFromTimespec(cpu))};
}

}  // namespace slipway::bench
