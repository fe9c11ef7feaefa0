#include "services/submitter/supervisor/host.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "services/submitter/supervisor/kernel_files.h"

namespace slipway::submitter {
namespace {

using Words = std::vector<absl::string_view>;

// Seconds may pass before a job binds its port. These lie below the range from which the kernel
// hands ports to other programs, and below Kubernetes' node ports.
constexpr int kFirstPort = 15000;
constexpr int kPortCount = 15000;

}  // namespace

absl::StatusOr<std::string> FindBesideSelf(const std::string& program) {
  std::error_code error;
  std::string path =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename(program);
  if (access(path.c_str(), X_OK) == 0) return path;
  return FileError("run", path + ", which must lie beside this program");
}

std::string FindInPath(const std::string& program, absl::string_view first) {
  const std::string all = absl::StrCat(first, ":", absl::NullSafeStringView(std::getenv("PATH")));
  for (const absl::string_view directory : absl::StrSplit(all, ':')) {
    std::string path = absl::StrCat(directory, "/", program);
    if (absl::StartsWith(directory, "/") && access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

std::string FindShell() {
  const std::string bash = FindInPath("bash", "/bin:/usr/bin");
  return bash.empty() ? "/bin/sh" : bash;
}

absl::StatusOr<std::string> FindOwnCgroup() {
  return FindOwnCgroup(ReadKernelFile("/proc/self/cgroup"), ReadKernelFile("/proc/self/mountinfo"));
}

absl::StatusOr<std::string> FindOwnCgroup(absl::string_view memberships, absl::string_view mounts) {
  // "ID:CONTROLLERS:PATH". Where both versions are mounted, memory belongs to version 1 if that
  // lists it.
  absl::string_view path;
  bool version1 = false;
  for (const absl::string_view line : absl::StrSplit(memberships, '\n')) {
    const Words parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3 || version1) continue;
    version1 = ListsMemory(parts[1]);
    if (version1 || parts[1].empty()) path = parts[2];
  }
  // "ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS"
  for (const absl::string_view line : absl::StrSplit(mounts, '\n')) {
    const Words words = absl::StrSplit(line, ' ');
    if (words.size() < 10 || path.empty()) continue;
    const absl::string_view type = words[words.size() - 3];
    if (version1 ? type != "cgroup" || !ListsMemory(words.back()) : type != "cgroup2") continue;
    absl::string_view below = absl::StripSuffix(path, "/");
    if (absl::ConsumePrefix(&below, absl::StripSuffix(words[3], "/")) &&
        (below.empty() || below.front() == '/') && !absl::StartsWith(below, "/..")) {
      return absl::StrCat(words[4], below);
    }
  }
  return absl::NotFoundError("this process's memory cgroup is not mounted");
}

bool ListsMemory(absl::string_view list) {
  const Words words = absl::StrSplit(list, absl::ByAnyChar(", "));
  return std::ranges::find(words, "memory") != words.end();
}

absl::StatusOr<HeldPort> HoldFreePort(absl::FunctionRef<bool(int)> is_taken) {
  FileDescriptor holder(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!holder.valid()) return FileError("make", "a socket");
  // From a random place, since other servers and jobs on this machine choose from the same range.
  thread_local std::minstd_rand random(std::random_device{}());
  const int start = static_cast<int>(random() % kPortCount);
  for (int step = 0; step < kPortCount; ++step) {
    const int port = kFirstPort + (start + step) % kPortCount;
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
    if (!is_taken(port) &&
        bind(holder.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
      return HeldPort{port, std::move(holder)};
    }
  }
  return absl::ResourceExhaustedError("too few ports are free");
}

}  // namespace slipway::submitter
