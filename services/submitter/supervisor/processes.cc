#include "services/submitter/supervisor/processes.h"

#include <unistd.h>

#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "services/submitter/files/directory.h"
#include "services/submitter/supervisor/kernel_files.h"

namespace slipway::submitter::local {
namespace {

// Places in /proc/PID/stat, counted from the bracket that ends the program's name.
constexpr size_t kParent = 2;
constexpr size_t kGroup = 3;
constexpr size_t kSession = 4;
constexpr size_t kResidentPages = 22;

std::string ProcessFile(pid_t pid, absl::string_view name) {
  return ReadKernelFile(absl::StrCat("/proc/", pid, "/", name));
}

}  // namespace

std::vector<Process> ListProcesses() {
  std::vector<Process> processes;
  for (const std::string& name : ListDirectory("/proc")) {
    Process process;
    if (!absl::SimpleAtoi(name, &process.pid)) continue;
    const std::string stat = ProcessFile(process.pid, "stat");
    const std::vector<absl::string_view> words =
        absl::StrSplit(absl::ClippedSubstr(stat, stat.rfind(')')), ' ');
    int64_t pages = 0;
    if (words.size() > kResidentPages && absl::SimpleAtoi(words[kParent], &process.parent) &&
        absl::SimpleAtoi(words[kGroup], &process.group) &&
        absl::SimpleAtoi(words[kSession], &process.session) &&
        absl::SimpleAtoi(words[kResidentPages], &pages)) {
      process.resident_bytes = pages * getpagesize();
      processes.push_back(process);
    }
  }
  return processes;
}

std::vector<Process> DescendantsOf(pid_t ancestor, const std::vector<Process>& all) {
  std::multimap<pid_t, Process> by_parent;
  for (const Process& process : all) by_parent.emplace(process.parent, process);
  std::vector<Process> descendants;
  const auto take_children = [&](pid_t parent) {
    while (auto child = by_parent.extract(parent)) descendants.push_back(child.mapped());
  };
  take_children(ancestor);
  for (size_t next = 0; next < descendants.size(); ++next) take_children(descendants[next].pid);
  return descendants;
}

bool HoldMoreThan(const std::vector<Process>& processes, int64_t limit) {
  // Resident sizes overstate it, but cost no walk through the page tables.
  int64_t at_most = 0;
  for (const Process& process : processes) at_most += process.resident_bytes;
  if (at_most <= limit) return false;
  int64_t kibibytes = 0;
  for (const Process& process : processes) {
    const std::string rollup = ProcessFile(process.pid, "smaps_rollup");
    kibibytes += NumberAfter(rollup, "Pss_Anon:").value_or(0);
    kibibytes += NumberAfter(rollup, "Pss_Shmem:").value_or(0);
  }
  return kibibytes * 1024 > limit;
}

std::string EnvironmentOf(pid_t pid) { return ProcessFile(pid, "environ"); }

}  // namespace slipway::submitter::local
