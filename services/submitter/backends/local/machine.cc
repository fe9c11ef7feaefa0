#include "services/submitter/backends/local/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/directory.h"
#include "common/base/status_macros.h"
#include "common/spec/quantity.h"
#include "services/submitter/backends/local/cgroup_home.h"
#include "services/submitter/supervisor/host.h"
#include "services/submitter/supervisor/kernel_files.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter::local {
namespace {

constexpr int64_t kMebibyte = 1 << 20;
constexpr size_t kMostGpus = 1024;

absl::StatusOr<int64_t> ParseCapacity(absl::string_view flag, const std::string& text,
                                      absl::StatusOr<int64_t> (*parse)(absl::string_view)) {
  absl::StatusOr<int64_t> amount = parse(text);
  if (amount.ok() && *amount > 0) return amount;
  return absl::InvalidArgumentError(absl::StrCat(
      flag, ": \"", text, "\" ", amount.ok() ? "must be more than 0" : amount.status().message()));
}

absl::StatusOr<int64_t> SurveyMemory(const Options& options,
                                     const absl::StatusOr<std::string>& cgroup) {
  if (!options.memory.empty()) {
    return ParseCapacity("--local-memory", options.memory, ParseQuantity);
  }
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * getpagesize();
  if (cgroup.ok()) bytes = std::min(bytes, MemoryLimitOf(*cgroup).value_or(bytes));
  return bytes / kMebibyte * kMebibyte;
}

absl::StatusOr<int64_t> SurveyCpuMillis(const Options& options) {
  if (!options.cpus.empty())
    return ParseCapacity("--local-cpus", options.cpus, ParseQuantityMillis);
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed) * 1000;
  return std::thread::hardware_concurrency() * 1000;
}

std::vector<std::string> NumberedFromZero(size_t count) {
  std::vector<std::string> ids;
  while (ids.size() < count) ids.push_back(absl::StrCat(ids.size()));
  return ids;
}

std::vector<std::string> VisibleGpus() {
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::vector<std::string> ids =
        absl::StrSplit(visible, absl::ByAnyChar(", "), absl::SkipEmpty());
    // As for CUDA, -1 ends the list.
    ids.erase(std::ranges::find(ids, "-1"), ids.end());
    return ids;
  }
  // CUDA numbers the devices that it can reach from 0, whatever their files are called.
  return NumberedFromZero(std::ranges::count_if(ListDirectory("/dev"), [](absl::string_view name) {
    int number = 0;
    return absl::ConsumePrefix(&name, "nvidia") && absl::SimpleAtoi(name, &number);
  }));
}

absl::StatusOr<std::vector<std::string>> SurveyGpus(const Options& options) {
  std::vector<std::string> ids = VisibleGpus();
  if (options.gpus.empty()) return ids;
  size_t count = 0;
  if (!absl::SimpleAtoi(options.gpus, &count) || count > kMostGpus) {
    return absl::InvalidArgumentError(
        absl::StrCat("--local-gpus: \"", options.gpus, "\" is not a count from 0 to ", kMostGpus,
                     "; to choose devices, start the server with CUDA_VISIBLE_DEVICES set"));
  }
  if (count > ids.size()) return NumberedFromZero(count);
  ids.resize(count);
  return ids;
}

}  // namespace

absl::StatusOr<Machine> Machine::Survey(const Options& options) {
  const bool named = options.cgroups.starts_with('/');
  if (!named && options.cgroups != "auto" && options.cgroups != "on" && options.cgroups != "off") {
    return absl::InvalidArgumentError("--local-cgroups: must be auto, on, off or an absolute path");
  }
  if (options.max_replicas < 1) {
    return absl::InvalidArgumentError("--local-max-replicas: must be 1 or more");
  }
  Machine machine{.cgroup = FindOwnCgroup(),
                  .boot_id = ReadKernelFile("/proc/sys/kernel/random/boot_id"),
                  .shell = FindShell()};
  if (named) machine.cgroup = options.cgroups;
  ASSIGN_OR_RETURN(machine.supervisor_program, FindBesideSelf(kSupervisorProgram));
  ASSIGN_OR_RETURN(machine.gpu_ids, SurveyGpus(options));
  ASSIGN_OR_RETURN(machine.capacity[kMemoryBytes], SurveyMemory(options, machine.cgroup));
  ASSIGN_OR_RETURN(machine.capacity[kCpuMillis], SurveyCpuMillis(options));
  machine.capacity[kGpus] = std::ssize(machine.gpu_ids);
  machine.capacity[kReplicas] = options.max_replicas;

  if (options.cgroups == "off") {
    machine.cgroup = absl::FailedPreconditionError("--local-cgroups is off");
  } else if (machine.cgroup.ok()) {
    if (absl::Status ready = PrepareForChildren(*machine.cgroup); !ready.ok()) {
      machine.cgroup = std::move(ready);
    }
  }
  if (options.cgroups == "on" && !machine.cgroup.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("--local-cgroups is on, but ", machine.cgroup.status().message()));
  }
  return machine;
}

}  // namespace slipway::submitter::local
