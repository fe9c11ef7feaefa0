#include "services/submitter/backends/local/cgroup_home.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/supervisor/kernel_files.h"
#include "services/submitter/supervisor/memory_cgroup.h"

namespace slipway::submitter::local {
namespace {

using Words = std::vector<absl::string_view>;

bool ListsMemory(absl::string_view list) {
  const Words words = absl::StrSplit(list, absl::ByAnyChar(", "));
  return std::ranges::find(words, "memory") != words.end();
}

absl::Status DelegateMemory(const std::string& cgroup) {
  if (!ListsMemory(ReadKernelFile(cgroup + "/cgroup.controllers"))) {
    return absl::FailedPreconditionError(absl::StrCat(cgroup, " has no memory controller"));
  }
  if (MemoryCgroup(cgroup).Members() != std::vector{getpid()}) {
    return absl::FailedPreconditionError(absl::StrCat(cgroup, " holds other processes too"));
  }
  const std::string leaf = cgroup + "/slipway-server";
  if (mkdir(leaf.c_str(), 0755) != 0 && errno != EEXIST) return FileError("make", leaf);
  RETURN_IF_ERROR(WriteKernelFile(leaf + "/cgroup.procs", "0"));
  return WriteKernelFile(cgroup + "/cgroup.subtree_control", "+memory");
}

}  // namespace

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

std::optional<int64_t> MemoryLimitOf(const std::string& cgroup) {
  std::optional<int64_t> lowest;
  for (std::filesystem::path level = cgroup; level.has_relative_path();
       level = level.parent_path()) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (int64_t limit = 0; absl::SimpleAtoi(ReadKernelFile(level / file), &limit)) {
        lowest = std::min(limit, lowest.value_or(limit));
      }
    }
  }
  return lowest;
}

absl::Status PrepareForChildren(const std::string& own_cgroup) {
  const absl::StatusOr<std::string> delegated = ReadFile(own_cgroup + "/cgroup.subtree_control");
  if (delegated.ok() && !absl::StrContains(*delegated, "memory")) {
    RETURN_IF_ERROR(DelegateMemory(own_cgroup));
  }
  const MemoryCgroup probe(absl::StrCat(own_cgroup, "/slipway-probe-", RandomName(8)));
  RETURN_IF_ERROR(probe.Create(int64_t{1} << 30));
  probe.Remove();
  return absl::OkStatus();
}

}  // namespace slipway::submitter::local
