#include "common/client/own_server.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/host_claim.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"

namespace slipway::client {
namespace {

namespace fs = std::filesystem;

constexpr absl::Duration kStartTimeout = absl::Minutes(1);
constexpr int kStopTimeoutMillis = 60'000;
constexpr uintmax_t kRotateLogBytes = 8 << 20;

std::vector<std::string> CommandLine(const std::string& program, const std::string& data_dir) {
  std::vector<std::string> words = {program,
                                    "--data-dir=" + data_dir,
                                    "--grpc-listen=127.0.0.1:0",
                                    "--http-listen=127.0.0.1:0",
                                    "--metrics-listen=127.0.0.1:0",
                                    "--default-storage-root=" + data_dir + "/storage",
                                    "--idle-exit=1h",
                                    "--log-format=text"};
  if (const std::string config = data_dir + "/slipwayd.yaml"; access(config.c_str(), F_OK) == 0) {
    words.push_back("--config=" + config);
  }
  return words;
}

std::vector<std::string> EnvironmentWithoutToken() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!absl::StartsWith(*entry, "SLIPWAY_TOKEN=")) environment.emplace_back(*entry);
  }
  return environment;
}

// The server counts the CPUs that jobs may request by its own, which must not be the few that the
// shell which happens to start it is confined to.
absl::StatusOr<pid_t> SpawnOnAllCpus(const Spawn& spawn) {
  absl::StatusOr<pid_t> pid;
  std::thread([&] {
    cpu_set_t all;
    std::memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    pid = SpawnDetached(spawn);
  }).join();
  return pid;
}

// A data directory may be shared with another machine or container, where a process id means
// another process.
bool HasOpen(int pid, const std::string& path) {
  std::error_code error;
  for (fs::directory_iterator entry(absl::StrCat("/proc/", pid, "/fd"), error), end; entry != end;
       entry.increment(error)) {
    if (fs::equivalent(entry->path(), path, error)) return true;
  }
  return false;
}

}  // namespace

std::optional<Endpoints> OwnServer::Find() const {
  // Its loopback addresses would be somebody else's here, and must not be sent the token.
  if (!HostClaim::RequireNoOtherHost(data_dir_).ok()) return std::nullopt;
  return FindLiveEndpoints(endpoints_path());
}

absl::StatusOr<Endpoints> OwnServer::FindOrStart() const {
  if (std::optional<Endpoints> live = Find()) return *std::move(live);
  RETURN_IF_ERROR(HostClaim::RequireNoOtherHost(data_dir_));
  RETURN_IF_ERROR(MakeDirectories(data_dir_));
  const std::string lock_path = data_dir_ + "/start.lock";
  const FileDescriptor lock(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock.valid() || TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)) != 0) {
    return FileError("lock", lock_path);
  }
  if (std::optional<Endpoints> live = Find()) return *std::move(live);
  return Start();
}

absl::StatusOr<Endpoints> OwnServer::Start() const {
  std::error_code error;
  if (fs::file_size(log_path(), error) > kRotateLogBytes && !error) {
    fs::rename(log_path(), log_path() + ".old", error);
  }
  const FileDescriptor log(
      open(log_path().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log.valid()) return FileError("open", log_path());
  const auto earlier_bytes = static_cast<size_t>(lseek(log.get(), 0, SEEK_END));
  ASSIGN_OR_RETURN(const pid_t pid, SpawnOnAllCpus({.arguments = CommandLine(program_, data_dir_),
                                                    .environment = EnvironmentWithoutToken(),
                                                    .output = log.get()}));

  const absl::Time deadline = absl::Now() + kStartTimeout;
  while (waitpid(pid, nullptr, WNOHANG) == 0) {
    std::optional<Endpoints> live = Find();
    if (!live && absl::Now() < deadline) {
      absl::SleepFor(absl::Milliseconds(2));
      continue;
    }
    // A client that outlives the server must not keep it as a zombie.
    std::thread([pid] { TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0)); }).detach();
    if (live) return *std::move(live);
    return absl::UnavailableError(absl::StrCat("slipwayd (pid ", pid, ") is not ready after ",
                                               absl::FormatDuration(kStartTimeout), "; see ",
                                               log_path()));
  }
  // The cause may pass: the server before this one may still be letting go of the directory.
  const std::string text = ReadFile(log_path()).value_or("");
  return absl::UnavailableError(
      absl::StrCat("slipwayd did not start; ", log_path(), " says:\n",
                   absl::StripAsciiWhitespace(absl::ClippedSubstr(text, earlier_bytes))));
}

absl::StatusOr<bool> OwnServer::Stop() const {
  RETURN_IF_ERROR(HostClaim::RequireNoOtherHost(data_dir_));
  const std::optional<Endpoints> live = Find();
  if (!live) return false;
  const std::string name = absl::StrCat("slipwayd (pid ", live->pid, ")");
  // From here on the descriptor names the process, even if its id is given to another.
  const FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, live->pid, 0)));
  if (!process.valid() && errno == ENOSYS) return FileError("stop", name);
  if (!process.valid() || !HasOpen(live->pid, endpoints_path())) {
    if (!Find()) return false;
    return absl::FailedPreconditionError(absl::StrCat(
        name, " serves ", data_dir_, " from another machine, container or user; stop it there"));
  }
  if (syscall(SYS_pidfd_send_signal, process.get(), SIGTERM, nullptr, 0) != 0 && errno != ESRCH) {
    return FileError("stop", name);
  }
  // One that is frozen could not act on it.
  syscall(SYS_pidfd_send_signal, process.get(), SIGCONT, nullptr, 0);
  pollfd exited{.fd = process.get(), .events = POLLIN};
  if (TEMP_FAILURE_RETRY(poll(&exited, 1, kStopTimeoutMillis)) == 1) return true;
  return absl::DeadlineExceededError(absl::StrCat(name, " has not stopped; see ", log_path()));
}

}  // namespace slipway::client
