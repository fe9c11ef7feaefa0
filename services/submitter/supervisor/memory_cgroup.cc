#include "services/submitter/supervisor/memory_cgroup.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <cerrno>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "services/submitter/supervisor/kernel_files.h"

namespace slipway::submitter {

bool MemoryCgroup::Has(const char* file) const {
  return access(absl::StrCat(path_, "/", file).c_str(), F_OK) == 0;
}

absl::Status MemoryCgroup::Create(int64_t limit_bytes) const {
  if (mkdir(path_.c_str(), 0755) != 0 && errno != EEXIST) return FileError("make", path_);
  const std::string limit = absl::StrCat(limit_bytes);
  absl::Status status =
      WriteKernelFile(path_ + (IsVersion1() ? "/memory.limit_in_bytes" : "/memory.max"), limit);
  // Which of these exist depends on the version, and on whether the kernel accounts for swap.
  const std::pair<const char*, std::string> settings[] = {
      {"memory.memsw.limit_in_bytes", limit}, {"memory.swap.max", "0"}, {"memory.oom.group", "1"}};
  for (const auto& [file, value] : settings) {
    if (status.ok() && Has(file)) status = WriteKernelFile(absl::StrCat(path_, "/", file), value);
  }
  if (!status.ok()) Remove();
  return status;
}

absl::Status MemoryCgroup::Enter() const {
  // A thread that moves itself is spared a machine-wide lock that takes many milliseconds.
  return WriteKernelFile(path_ + (IsVersion1() ? "/tasks" : "/cgroup.procs"), "0");
}

FileDescriptor MemoryCgroup::OpenAlarm() const {
  const FileDescriptor control(open((path_ + "/memory.oom_control").c_str(), O_RDONLY | O_CLOEXEC));
  if (!control.valid()) return {};
  FileDescriptor alarm(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  const std::string request = absl::StrCat(alarm.get(), " ", control.get());
  if (!WriteKernelFile(path_ + "/cgroup.event_control", request).ok()) return {};
  return alarm;
}

bool MemoryCgroup::SawOomKill() const {
  const std::string counters =
      ReadKernelFile(path_ + (IsVersion1() ? "/memory.oom_control" : "/memory.events"));
  return NumberAfter(counters, "oom_kill").value_or(0) > 0;
}

std::optional<int64_t> MemoryCgroup::PeakBytes() const {
  const std::string peak =
      ReadKernelFile(path_ + (IsVersion1() ? "/memory.max_usage_in_bytes" : "/memory.peak"));
  int64_t bytes = 0;
  return absl::SimpleAtoi(peak, &bytes) ? std::optional(bytes) : std::nullopt;
}

std::vector<pid_t> MemoryCgroup::Members() const {
  std::vector<pid_t> members;
  for (const absl::string_view line :
       absl::StrSplit(ReadKernelFile(path_ + "/cgroup.procs"), '\n')) {
    // A process of another pid namespace is listed as 0.
    if (pid_t pid = 0; absl::SimpleAtoi(line, &pid) && pid > 0) members.push_back(pid);
  }
  return members;
}

bool MemoryCgroup::Remove() const { return rmdir(path_.c_str()) == 0 || errno == ENOENT; }

}  // namespace slipway::submitter
