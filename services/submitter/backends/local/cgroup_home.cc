#include "services/submitter/backends/local/cgroup_home.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/supervisor/host.h"
#include "services/submitter/supervisor/kernel_files.h"
#include "services/submitter/supervisor/memory_cgroup.h"

namespace slipway::submitter::local {
namespace {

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
