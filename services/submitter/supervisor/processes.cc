#include "services/submitter/supervisor/processes.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/directory.h"
#include "services/submitter/supervisor/kernel_files.h"

namespace slipway::submitter {
namespace {

// Places in /proc/PID/stat, counted from the bracket that ends the program's name.
constexpr size_t kState = 1;
constexpr size_t kParent = 2;
constexpr size_t kGroup = 3;
constexpr size_t kSession = 4;
// Those of the user and the system, and the same of its children.
constexpr size_t kCpuTicks = 12;
constexpr size_t kThreads = 18;
constexpr size_t kStartTicks = 20;
constexpr size_t kResidentPages = 22;
constexpr size_t kIgnoredSignals = 31;
constexpr size_t kCaughtSignals = 32;

constexpr uint64_t kInterrupts = (1U << (SIGINT - 1)) | (1U << (SIGQUIT - 1));

std::string ProcessFile(pid_t pid, absl::string_view name) {
  return ReadKernelFile(absl::StrCat("/proc/", pid, "/", name));
}

std::vector<Process> ReadProcesses(const std::vector<std::string>& ids) {
  std::vector<Process> processes;
  for (const std::string& id : ids) {
    pid_t pid = 0;
    if (!absl::SimpleAtoi(id, &pid)) continue;
    if (const std::optional<Process> process = ReadProcess(pid)) processes.push_back(*process);
  }
  return processes;
}

// Reading all of the machine's processes would make a wide job's cost grow with the square of its
// size, but not every kernel is built to list a thread's children.
bool ListsChildren() { return access("/proc/thread-self/children", F_OK) == 0; }

std::vector<std::string> PossibleChildren(pid_t parent) {
  if (!ListsChildren()) return ListDirectory("/proc");
  std::vector<std::string> ids;
  for (const std::string& thread : ListDirectory(absl::StrCat("/proc/", parent, "/task"))) {
    const std::string list = ProcessFile(parent, absl::StrCat("task/", thread, "/children"));
    for (const absl::string_view id : absl::StrSplit(list, ' ')) ids.emplace_back(id);
  }
  return ids;
}

}  // namespace

std::optional<Process> ReadProcess(pid_t pid) {
  const std::string stat = ProcessFile(pid, "stat");
  const std::vector<absl::string_view> words =
      absl::StrSplit(absl::ClippedSubstr(stat, stat.rfind(')')), ' ');
  Process process{.pid = pid};
  int64_t pages = 0;
  uint64_t ignored = 0;
  if (words.size() <= kCaughtSignals || !absl::SimpleAtoi(words[kParent], &process.parent) ||
      !absl::SimpleAtoi(words[kGroup], &process.group) ||
      !absl::SimpleAtoi(words[kSession], &process.session) ||
      !absl::SimpleAtoi(words[kStartTicks], &process.start_ticks) ||
      !absl::SimpleAtoi(words[kResidentPages], &pages) ||
      !absl::SimpleAtoi(words[kIgnoredSignals], &ignored)) {
    return std::nullopt;
  }
  process.resident_bytes = pages * getpagesize();
  process.is_zombie = words[kState] == "Z" && words[kThreads] == "1";
  process.ignores_interrupts = (ignored & kInterrupts) == kInterrupts;
  process.is_stopped = words[kState] == "T";
  const auto number = [&words](size_t place) {
    int64_t value = 0;
    return absl::SimpleAtoi(words[place], &value) ? value : 0;
  };
  process.catches_abort = (number(kCaughtSignals) & (1 << (SIGABRT - 1))) != 0;
  const absl::Duration tick = absl::Seconds(1) / sysconf(_SC_CLK_TCK);
  process.cpu_time = tick * (number(kCpuTicks) + number(kCpuTicks + 1));
  process.children_cpu_time = tick * (number(kCpuTicks + 2) + number(kCpuTicks + 3));
  return process;
}

bool IsAlive(const Process& process) {
  const std::optional<Process> now = ReadProcess(process.pid);
  return now && now->start_ticks == process.start_ticks && !now->is_zombie;
}

std::vector<Process> ChildrenOf(pid_t parent) {
  std::vector<Process> children = ReadProcesses(PossibleChildren(parent));
  std::erase_if(children,
                [parent](const Process& one) { return one.parent != parent || one.is_zombie; });
  std::ranges::stable_sort(children, {}, &Process::start_ticks);
  return children;
}

std::vector<std::string> CommandLineOf(pid_t pid) {
  return absl::StrSplit(ProcessFile(pid, "cmdline"), '\0', absl::SkipEmpty());
}

std::vector<Process> ListProcesses() { return ReadProcesses(ListDirectory("/proc")); }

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

std::vector<Process> TreeBelow(pid_t ancestor) {
  if (!ListsChildren()) return DescendantsOf(ancestor, ListProcesses());
  std::vector<Process> tree = ChildrenOf(ancestor);
  for (size_t next = 0; next < tree.size(); ++next) {
    for (const Process& child : ChildrenOf(tree[next].pid)) tree.push_back(child);
  }
  return tree;
}

void KillDescendants() {
  std::set<pid_t> groups;
  for (const Process& process : DescendantsOf(getpid(), ListProcesses())) {
    groups.insert(process.group == getpid() ? process.pid : -process.group);
  }
  for (const pid_t target : groups) {
    if (target == 0 || target == -1) continue;  // To kill(), these mean far more.
    kill(target, SIGKILL);
  }
}

int64_t HeldBytes(const std::vector<Process>& processes) {
  int64_t kibibytes = 0;
  for (const Process& process : processes) {
    const std::string rollup = ProcessFile(process.pid, "smaps_rollup");
    kibibytes += NumberAfter(rollup, "Pss_Anon:").value_or(0);
    kibibytes += NumberAfter(rollup, "Pss_Shmem:").value_or(0);
  }
  return kibibytes * 1024;
}

std::optional<int64_t> HeldBeyond(const std::vector<Process>& processes, int64_t limit) {
  // Resident sizes overstate it, but cost no walk through the page tables.
  int64_t at_most = 0;
  for (const Process& process : processes) at_most += process.resident_bytes;
  const int64_t held = at_most > limit ? HeldBytes(processes) : 0;
  return held > limit ? std::optional(held) : std::nullopt;
}

int64_t LargestPeakBytes(const std::vector<Process>& processes) {
  int64_t kibibytes = 0;
  for (const Process& process : processes) {
    kibibytes =
        std::max(kibibytes, NumberAfter(ProcessFile(process.pid, "status"), "VmHWM:").value_or(0));
  }
  return kibibytes * 1024;
}

absl::Duration CpuTimeBelow(pid_t ancestor, const std::vector<Process>& living) {
  absl::Duration time = ReadProcess(ancestor).value_or(Process()).children_cpu_time;
  for (const Process& process : living) time += process.cpu_time + process.children_cpu_time;
  return time;
}

int ExitCodeOf(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string EnvironmentOf(pid_t pid) { return ProcessFile(pid, "environ"); }

}  // namespace slipway::submitter
