#include "services/submitter/backends/local/allocation.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/supervisor/fields.h"
#include "services/submitter/supervisor/host.h"

namespace slipway::submitter::local {
namespace {

constexpr int kVersion = 1;

std::string PathIn(const std::string& directory) { return directory + "/allocation"; }

}  // namespace

std::string Allocation::CgroupOf(size_t rank) const {
  return cgroup_prefix.empty() ? "" : absl::StrCat(cgroup_prefix, rank);
}

absl::Status Allocation::Save(const std::string& directory) const {
  Fields fields;
  fields.Add("experiment", key.experiment_id)
      .Add("attempt", key.attempt)
      .Add("installation", installation_id)
      .Add("boot", boot_id)
      .AddAll("gpu", gpu_ids)
      .Add("cgroup_prefix", cgroup_prefix)
      .Add("memory_bytes", memory_bytes)
      .Add("cpu_millis", cpu_millis);
  for (const int port : ports) fields.Add("port", port);
  fields.Add("version", kVersion);  // Last, so that it also proves the file whole.
  RETURN_IF_ERROR(MakeDirectories(directory));
  const std::string path = PathIn(directory);
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  return file.valid() ? WriteAll(file.get(), fields.bytes()) : FileError("create", path);
}

std::optional<Allocation> Allocation::Load(const std::string& directory) {
  const Fields fields(ReadFile(PathIn(directory)).value_or(""));
  if (fields.Number("version") == 0) return std::nullopt;
  Allocation allocation{
      .key = {fields.Text("experiment"), static_cast<int>(fields.Number("attempt"))},
      .installation_id = fields.Text("installation"),
      .boot_id = fields.Text("boot"),
      .gpu_ids = fields.All("gpu"),
      .cgroup_prefix = fields.Text("cgroup_prefix"),
      .memory_bytes = fields.Number("memory_bytes"),
      .cpu_millis = fields.Number("cpu_millis")};
  for (const std::string& port : fields.All("port")) {
    if (!absl::SimpleAtoi(port, &allocation.ports.emplace_back())) return std::nullopt;
  }
  return allocation;
}

absl::StatusOr<Allocation> Allocator::Choose(const Job& job) const {
  const Quantities demand = DemandOf(job.group);
  Allocation allocation{.key = job.key(),
                        .installation_id = job.plan.installation_id(),
                        .boot_id = machine_.boot_id,
                        .memory_bytes = demand[kMemoryBytes],
                        .cpu_millis = demand[kCpuMillis]};
  if (machine_.cgroup.ok() && demand[kMemoryBytes] > 0) {
    allocation.cgroup_prefix = absl::StrCat(*machine_.cgroup, "/slipway-", job.plan.experiment_id(),
                                            "-", job.plan.attempt(), "-", RandomName(4), "-");
  }
  for (const std::string& id : machine_.gpu_ids) {
    if (std::ssize(allocation.gpu_ids) < demand[kGpus] && !gpu_ids_.contains(id)) {
      allocation.gpu_ids.push_back(id);
    }
  }
  const auto is_taken = [&](int port) {
    return ports_.contains(port) || std::ranges::count(allocation.ports, port) > 0;
  };
  while (std::ssize(allocation.ports) < demand[kReplicas]) {
    ASSIGN_OR_RETURN(const HeldPort port, HoldFreePort(is_taken));
    allocation.ports.push_back(port.number);
  }
  if (std::ssize(allocation.gpu_ids) < demand[kGpus]) {
    return absl::ResourceExhaustedError("too few GPUs are free");
  }
  return allocation;
}

void Allocator::Hold(const Allocation& allocation) {
  ports_.insert(allocation.ports.begin(), allocation.ports.end());
  gpu_ids_.insert(allocation.gpu_ids.begin(), allocation.gpu_ids.end());
}

void Allocator::Release(const Allocation& allocation) {
  for (const int port : allocation.ports) ports_.erase(ports_.find(port));
  for (const std::string& id : allocation.gpu_ids) gpu_ids_.erase(gpu_ids_.find(id));
}

}  // namespace slipway::submitter::local
