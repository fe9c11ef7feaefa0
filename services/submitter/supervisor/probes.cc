#include "services/submitter/supervisor/probes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/directory.h"
#include "common/base/file_descriptor.h"
#include "common/shell/programs.h"
#include "services/submitter/supervisor/fields.h"
#include "services/submitter/supervisor/kernel_files.h"
#include "services/submitter/supervisor/nvml.h"
#include "services/submitter/supervisor/processes.h"

namespace slipway::submitter {
namespace {

constexpr absl::Duration kDumpPolling = absl::Milliseconds(50);

std::string DescribeTotals(const ProbedReplica& replica) {
  const std::vector<Process> processes = TreeBelow(replica.supervisor);
  std::string text = absl::StrCat(
      "cpu_micros=", absl::ToInt64Microseconds(CpuTimeBelow(replica.supervisor, processes)),
      " memory=", HeldBytes(processes), " peak=", LargestPeakBytes(processes));
  for (const std::string& id : replica.gpu_ids) {
    const std::optional<GpuUse> gpu = MeasureGpu(id);
    if (gpu) absl::StrAppend(&text, " gpu_memory=", gpu->memory_bytes);
    if (gpu && gpu->percent) absl::StrAppend(&text, " gpu_percent=", *gpu->percent);
  }
  return text;
}

std::vector<std::string> MeasureReplicas(const std::vector<ProbedReplica>& replicas,
                                         bool with_rate) {
  const auto sample = [](const ProbedReplica& replica) {
    return std::pair(CpuTimeBelow(replica.supervisor, TreeBelow(replica.supervisor)), absl::Now());
  };
  std::vector<std::pair<absl::Duration, absl::Time>> before;
  if (with_rate) {
    std::ranges::transform(replicas, std::back_inserter(before), sample);
    absl::SleepFor(kCpuSamplingTime);
  }
  std::vector<std::string> answers;
  for (const ProbedReplica& replica : replicas) {
    std::string rate;
    if (with_rate) {
      const auto [cpu, time] = sample(replica);
      const auto [first_cpu, first_time] = before[answers.size()];
      rate = absl::StrCat(" cpu_millicores=",
                          std::max<int64_t>(1000 * (cpu - first_cpu) / (time - first_time), 0));
    }
    answers.push_back(DescribeTotals(replica) + rate);
  }
  return answers;
}

std::string LinkTarget(const std::string& path) {
  std::error_code error;
  return std::filesystem::read_symlink(path, error);
}

// A confined job can swap its descriptors, so the file is judged once it is held.
FileDescriptor OpenDumpFile(pid_t pid) {
  const std::string directory = absl::StrCat("/proc/", pid, "/fd/");
  for (const std::string& name : ListDirectory(directory)) {
    if (!absl::StartsWith(LinkTarget(directory + name), kDumpFilePrefix)) continue;
    const FileDescriptor held(open((directory + name).c_str(), O_PATH | O_CLOEXEC));
    const std::string own = absl::StrCat("/proc/self/fd/", held.get());
    struct stat about = {};
    if (fstat(held.get(), &about) == 0 && S_ISREG(about.st_mode) && about.st_nlink == 0 &&
        absl::StartsWith(LinkTarget(own), kDumpFilePrefix)) {
      FileDescriptor file(open(own.c_str(), O_RDWR | O_TRUNC | O_NONBLOCK | O_CLOEXEC));
      if (file.valid()) return file;
    }
  }
  return {};
}

struct PythonProcess {
  Process process;
  Fields environment;
  FileDescriptor dump_file;
  std::string dump;

  bool DumpsOnAbort() const {
    return process.catches_abort && !environment.Text("PYTHONFAULTHANDLER").empty();
  }

  std::string Heading(absl::string_view state) const {
    const auto number = [this](const char* name) {
      int value = 0;
      return absl::SimpleAtoi(environment.Text(name), &value) ? absl::StrCat(value) : "-";
    };
    return absl::StrCat("process ", process.pid, " ", process.parent, " ", number("RANK"), " ",
                        number("LOCAL_RANK"), " ", state, "\n");
  }
};

std::vector<PythonProcess> PythonsOf(const ProbedReplica& replica) {
  std::vector<PythonProcess> pythons;
  for (const Process& process : TreeBelow(replica.supervisor)) {
    if (!shell::IsPython(LinkTarget(absl::StrCat("/proc/", process.pid, "/exe")))) continue;
    pythons.push_back({process, Fields(EnvironmentOf(process.pid))});
  }
  return pythons;
}

// Says whether it has written its stacks, and nothing since the last call.
bool ReadDump(PythonProcess& python) {
  std::string bytes(256 << 10, '\0');
  bytes.resize(std::max<ssize_t>(pread(python.dump_file.get(), bytes.data(), bytes.size(), 0), 0));
  return std::exchange(python.dump, bytes) == bytes && !bytes.empty();
}

std::vector<std::string> DumpReplicas(const std::vector<ProbedReplica>& replicas, bool freezes) {
  std::vector<std::vector<PythonProcess>> all;
  std::vector<PythonProcess*> awaited;
  for (const ProbedReplica& replica : replicas) {
    for (PythonProcess& python : all.emplace_back(PythonsOf(replica))) {
      python.dump_file = OpenDumpFile(python.process.pid);
      if (python.dump_file.valid() && kill(python.process.pid, SIGURG) == 0) {
        awaited.push_back(&python);
      }
    }
  }
  for (const absl::Time end = absl::Now() + kDumpPatience; !awaited.empty() && absl::Now() < end;) {
    absl::SleepFor(kDumpPolling);
    std::erase_if(awaited, [](PythonProcess* python) { return ReadDump(*python); });
  }
  std::vector<std::string> answers;
  std::vector<pid_t> stopping;
  for (const std::vector<PythonProcess>& pythons : all) {
    std::string& answer = answers.emplace_back();
    for (const PythonProcess& python : pythons) {
      if (!python.dump.empty()) {
        absl::StrAppend(&answer, python.Heading("dumped"), python.dump, "\n");
      } else if (freezes && python.DumpsOnAbort() && IsAlive(python.process)) {
        kill(python.process.pid, SIGSTOP);
        stopping.push_back(python.process.pid);
        answer += python.Heading("frozen");
      } else {
        answer += python.Heading(python.dump_file.valid() ? "silent" : "unhooked");
      }
    }
  }
  // A process stops only once it gets a CPU.
  for (const absl::Time end = absl::Now() + kDumpPatience;
       !stopping.empty() && absl::Now() < end;) {
    absl::SleepFor(kDumpPolling);
    std::erase_if(stopping, [](pid_t pid) {
      const std::optional<Process> now = ReadProcess(pid);
      return !now || now->is_stopped;
    });
  }
  return answers;
}

std::string AbortFrozen(const ProbedReplica& replica) {
  std::string answer;
  std::vector<PythonProcess> pythons = PythonsOf(replica);
  // Children first, as the end of a launcher may end its ranks.
  std::ranges::reverse(pythons);
  for (const PythonProcess& python : pythons) {
    const pid_t pid = python.process.pid;
    if (!python.process.is_stopped || !python.DumpsOnAbort() || !IsAlive(python.process)) continue;
    // A core file would then have none of its memory.
    WriteKernelFile(absl::StrCat("/proc/", pid, "/coredump_filter"), "0").IgnoreError();
    kill(pid, SIGABRT);
    kill(pid, SIGCONT);
    answer += python.Heading("frozen");
    const absl::Time end = absl::Now() + kDumpPatience;
    while (IsAlive(python.process) && absl::Now() < end) absl::SleepFor(kDumpPolling / 10);
  }
  return answer;
}

}  // namespace

std::vector<std::string> ProbeReplicas(ProbeKind kind, const std::vector<ProbedReplica>& replicas) {
  if (kind == ProbeKind::kTotals || kind == ProbeKind::kUse) {
    return MeasureReplicas(replicas, kind == ProbeKind::kUse);
  }
  if (kind != ProbeKind::kAbortFrozen) {
    return DumpReplicas(replicas, kind == ProbeKind::kStacksOrFreeze);
  }
  std::vector<std::string> answers;
  std::ranges::transform(replicas, std::back_inserter(answers), AbortFrozen);
  return answers;
}

}  // namespace slipway::submitter
